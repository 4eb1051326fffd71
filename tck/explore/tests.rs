use std::collections::HashSet;

use a2a_tck_schemas::{Operation, yaml::Source};
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::TestRunner,
};
use serde_json::{Value, json};

use super::{
    actions::{Focus, STARTS, sequences},
    inputs::Inputs,
    sequence::Sequence,
    writer::{Features, write},
};
use crate::{Binding, Suite, Version};

fn generated(is_able: bool, version: Version) -> impl Iterator<Item = Sequence> {
    let features = Features {
        version,
        inputs: Inputs {
            text: true,
            data: is_able,
            files: is_able,
        },
        streaming: is_able,
        push: is_able,
        other_binding: is_able,
        more_turns: is_able,
    };
    let (strategy, mut runner) = (
        sequences(&STARTS, Focus::Everything),
        TestRunner::deterministic(),
    );
    let suite = Suite::builtin();
    (0..200).map(move |_| {
        let actions = strategy.new_tree(&mut runner).unwrap().current();
        Sequence::new(Binding::JsonRpc, version, write(&actions, features), &suite)
    })
}

#[test]
fn every_sequence_loads_with_its_values_intact() {
    let mut suite = Suite::builtin();
    let sequences = Version::ALL
        .iter()
        .flat_map(|&version| generated(true, version));
    for (case, sequence) in sequences.enumerate() {
        let text = &sequence.to_yaml(&format!("explore/{case}"), "title");
        suite.add_yaml("generated", text).unwrap();
        let read: Vec<Value> = Source {
            name: "generated",
            text,
        }
        .documents()
        .unwrap();
        let written = json!(sequence.steps);
        assert_eq!(
            crate::protocol::json::difference(&read[0]["steps"], &written),
            None
        );
    }
}

#[test]
fn sequences_use_what_the_card_offers_and_nothing_else() {
    for (is_able, version) in [
        (true, Version::V1_0),
        (false, Version::V1_0),
        (true, Version::V0_3),
    ] {
        let used: HashSet<_> = generated(is_able, version)
            .flat_map(|it| it.operations())
            .collect();
        let is_offered = |it: &Operation| {
            *it != Operation::GetExtendedAgentCard
                && it.method_in(version).is_some()
                && (is_able || !(it.streams() || it.configures_push()))
        };
        let offered = Operation::ALL.iter().copied().filter(is_offered);
        assert_eq!(used, offered.collect());
    }
}
