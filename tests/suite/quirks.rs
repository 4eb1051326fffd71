//! No legal agent fails: a quirk, alone or with others, gives no `must` finding and no error.

use a2a_tck::{
    Binding, Level,
    report::{Finding, Outcome},
};
use a2a_tck_fixture::{Entry, quirks};
use libtest_mimic::{Failed, Trial};

use crate::subject::{PROTOCOLS, Subject, bindings_for, errors, is_asked, verdict, wrong_findings};

const QUIRKS_IN_A_MIX: usize = 6;

pub fn trials() -> Vec<Trial> {
    let alone = quirks().iter().map(|quirk| {
        let test = move || is_accepted(&[quirk], bindings_for(quirk));
        Trial::test(format!("quirk::{}", quirk.name), test)
    });
    let seeds = if is_asked("more-mixes") {
        0..200
    } else {
        0..12
    };
    let mixed =
        seeds.map(|seed| Trial::test(format!("quirk-mix::{seed}"), move || mix_is_accepted(seed)));
    alone.chain(mixed).collect()
}

fn mix_is_accepted(seed: u64) -> Result<(), Failed> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mix = random.choose_multiple(quirks(), QUIRKS_IN_A_MIX);
    // The card has to offer the binding.
    let is_single = |it: &&Entry| {
        PROTOCOLS
            .iter()
            .any(|binding| it.name == format!("{binding}-only"))
    };
    let bindings = match mix.iter().any(is_single) {
        true => Vec::new(),
        false => Vec::from_iter(random.choice(PROTOCOLS)),
    };
    is_accepted(&mix, bindings)
}

fn is_accepted(mix: &[&'static Entry], bindings: Vec<Binding>) -> Result<(), Failed> {
    let subject = Subject {
        quirks: mix.iter().map(|it| it.name.as_str()).collect(),
        bindings,
        speed: 2.0,
        ..Subject::default()
    };
    let report = subject.run();
    let unexpected = |it: &Finding| {
        it.level == Level::Must || !mix.iter().any(|quirk| quirk.rules.contains(&it.rule))
    };
    let mut complaints = wrong_findings(&report, unexpected);
    complaints.extend(errors(&report));
    let mut on_protocols = report
        .results
        .iter()
        .filter(|it| it.binding != Binding::Card);
    if !on_protocols.any(|it| it.outcome == Outcome::Passed) {
        complaints.push("no scenario passed".to_owned());
    }
    if mix.len() > 1 && !complaints.is_empty() {
        complaints.push(format!("with --quirk {}", subject.quirks.join(" --quirk ")));
    }
    verdict(complaints)
}
