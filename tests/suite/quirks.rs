//! No legal agent fails: a quirk, alone or with others, gives no `must` finding and no error.
//! Alone it also has to change the traffic, or its test would prove nothing.

use a2a_tck::{
    Binding, Level, Version,
    report::{Finding, Outcome},
};
use a2a_tck_fixture::{Entry, Fixture, quirks};
use libtest_mimic::{Failed, Trial};

use crate::replay;
use crate::subject::{
    PROTOCOLS, Subject, bindings_for, errors, is_asked, shows_on, verdict, wrong_findings,
};

const QUIRKS_IN_A_MIX: usize = 6;

/// Agents that are easy to misjudge, because one quirk hides what another does.
const HARD_MIXES: [(&str, &[&str]); 3] = [
    (
        "under-load",
        &[
            "lagging-reads",
            "one-task-at-a-time",
            "random-errors",
            "rate-limited",
        ],
    ),
    (
        "purged-behind-its-stream",
        &["slow-events", "always-fails", "purged-tasks"],
    ),
    (
        "settled-behind-a-lagging-store",
        &["lagging-store", "instant-tasks"],
    ),
];

pub fn trials() -> Vec<Trial> {
    let alone = quirks().iter().map(|quirk| {
        let test = move || is_accepted(&[quirk], bindings_for(quirk));
        Trial::test(format!("quirk::{}", quirk.name), test)
    });
    let is_shared = |quirk: &&Entry| {
        is_asked("every-version")
            && quirk.versions.is_empty()
            && shows_on(quirk).contains(&Binding::JsonRpc)
    };
    let on_0_3 = quirks().iter().filter(is_shared).map(|quirk| {
        let test = move || is_accepted_in(&[quirk], vec![Binding::JsonRpc], vec![Version::V0_3]);
        Trial::test(format!("quirk-0.3::{}", quirk.name), test)
    });
    let seeds = if is_asked("more-mixes") {
        0..200
    } else {
        0..12
    };
    let mixed =
        seeds.map(|seed| Trial::test(format!("quirk-mix::{seed}"), move || mix_is_accepted(seed)));
    let hard = HARD_MIXES.map(|(name, names)| {
        let mix: Vec<_> = quirks()
            .iter()
            .filter(|it| names.contains(&it.name.as_str()))
            .collect();
        assert_eq!(mix.len(), names.len(), "{name} names an unknown quirk");
        Trial::test(format!("quirk-mix::{name}"), move || {
            is_accepted(&mix, vec![Binding::Rest])
        })
    });
    let control = Trial::test("quirk::none-changes-nothing", no_quirk_changes_nothing);
    alone
        .chain(on_0_3)
        .chain(mixed)
        .chain(hard)
        .chain([control])
        .collect()
}

/// Shows that a replay does not find differences by itself.
fn no_quirk_changes_nothing() -> Result<(), Failed> {
    let subject = Subject {
        only: ["cancel/*", "stream/*"].map(String::from).into(),
        ..Subject::default()
    };
    let differs = subject.with_run(async |run, fixture| {
        run.execute().await;
        replay::differs(&fixture.journal().requests, &[], &[]).await
    });
    verdict(differs.then(|| "two plain fixtures gave different answers".to_owned()))
}

async fn has_changed_traffic(quirk: &Entry, fixture: &Fixture) -> bool {
    let needs = Vec::from_iter(quirk.needs.iter().map(String::as_str));
    fixture.fired().contains(&quirk.name)
        || replay::differs(&fixture.journal().requests, &[&quirk.name], &needs).await
}

fn mix_is_accepted(seed: u64) -> Result<(), Failed> {
    let mut random = fastrand::Rng::with_seed(seed);
    let binding = PROTOCOLS[random.usize(..PROTOCOLS.len())];
    let fitting = quirks().iter().filter(|it| shows_on(it).contains(&binding));
    is_accepted(
        &random.choose_multiple(fitting, QUIRKS_IN_A_MIX),
        vec![binding],
    )
}

fn is_accepted(mix: &[&'static Entry], bindings: Vec<Binding>) -> Result<(), Failed> {
    is_accepted_in(mix, bindings, Vec::new())
}

fn is_accepted_in(
    mix: &[&'static Entry],
    bindings: Vec<Binding>,
    protocols: Vec<Version>,
) -> Result<(), Failed> {
    let subject = Subject {
        quirks: mix.iter().map(|it| it.name.as_str()).collect(),
        bindings,
        protocols,
        speed: 2.0,
        ..Subject::default()
    };
    let (report, has_shown) = subject.with_run(async |run, fixture| {
        let report = run.execute().await;
        // In a mix one quirk may hide another, and one version has only some of the scenarios.
        let has_shown = match (mix, subject.protocols.as_slice()) {
            ([quirk], []) => Some(has_changed_traffic(quirk, fixture).await),
            _ => None,
        };
        (report, has_shown)
    });
    let unexpected = |it: &Finding| {
        it.level == Level::Must || !mix.iter().any(|quirk| quirk.rules.contains(&it.rule))
    };
    let mut complaints = wrong_findings(&report, unexpected);
    if has_shown == Some(false) {
        complaints.push("the quirk changed nothing in the traffic".to_owned());
    }
    // An agent whose every task fails breaks no rule, and gets no verdict.
    let is_failing = |error: &String| error.starts_with("every task failed");
    let (failures, errors): (Vec<_>, _) = errors(&report).into_iter().partition(is_failing);
    complaints.extend(errors);
    match (subject.quirks.as_slice(), failures.is_empty()) {
        (["always-fails"], true) => complaints.push("it got a verdict".to_owned()),
        (quirks, false) if !quirks.contains(&"always-fails") => complaints.extend(failures),
        _ => {}
    }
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
