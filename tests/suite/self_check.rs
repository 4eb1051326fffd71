//! The correct fixture passes, in each of its set-ups, and every scenario runs in one of them.

use std::{sync::OnceLock, time::Duration};

use a2a_tck::{
    Binding, Harness, Profile, Version,
    report::{Outcome, Report, ScenarioResult, SkipKind},
};
use libtest_mimic::{Failed, Trial};

use crate::subject::{SUITE, Subject, errors, reasons, verdict, wrong_findings};

/// How many messages of a full run on three bindings an ordinary agent is meant to work on. Every
/// one may cost its owner a model call, so the number changes only on purpose.
const PLANNED_MESSAGES: usize = 33;

pub struct SetUp {
    name: &'static str,
    quirks: &'static [&'static str],
    /// The areas that it bears on. Empty means all.
    areas: &'static [&'static str],
    report: OnceLock<Report>,
}

pub static SET_UPS: [SetUp; 13] = [
    SetUp::new("plain", &[], &[]),
    SetUp::new("bearer", &["auth-required"], &[]),
    SetUp::new(
        "api-key",
        &["api-key"],
        &["auth", "card", "extended-card", "isolation"],
    ),
    SetUp::new("tenant", &["tenant"], &[]),
    SetUp::new("required-extension", &["required-extension"], &[]),
    SetUp::new(
        "several-requirements",
        &["bearer-or-api-key", "two-required-extensions"],
        &["auth", "extension"],
    ),
    SetUp::new("signed-card", &["signed-card"], &["card", "extended-card"]),
    SetUp::new(
        "no-streaming",
        &["no-streaming"],
        &["stream", "subscribe", "version"],
    ),
    SetUp::new(
        "only-0-3",
        &["only-0-3", "state-unknown"],
        &["card", "context"],
    ),
    SetUp::new(
        "production-without-tenants",
        &["production", "auth-required"],
        &["production"],
    ),
    SetUp::new("no-push", &["no-push"], &["push", "version"]),
    SetUp::new(
        "no-extended-card",
        &["no-extended-card"],
        &["card", "extended-card", "version"],
    ),
    SetUp::new(
        "production",
        &["production", "auth-required", "two-tenants"],
        &["production"],
    ),
];

impl SetUp {
    const fn new(
        name: &'static str,
        quirks: &'static [&'static str],
        areas: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            quirks,
            areas,
            report: OnceLock::new(),
        }
    }

    /// The report of its one run, with every exchange.
    pub fn report(&self) -> &Report {
        self.report.get_or_init(|| {
            let subject = Subject {
                quirks: self.quirks.into(),
                only: self.areas.iter().map(|area| format!("{area}/*")).collect(),
                profile: self
                    .quirks
                    .contains(&"production")
                    .then_some(Profile::Production),
                trace: true,
                ..Subject::default()
            };
            let report = subject.run();
            let is_clean = report.results.iter().all(|it| it.findings.is_empty());
            match is_clean && report.results.iter().any(is_not_exercised) {
                true => subject.unhurried().run(),
                false => report,
            }
        })
    }

    fn passes(&self) -> Result<(), Failed> {
        let report = self.report();
        let findings = wrong_findings(report, |_| true);
        verdict([findings, errors(report), reasons(report, is_not_exercised)].concat())
    }
}

fn is_not_exercised(result: &ScenarioResult) -> bool {
    result.skip == Some(SkipKind::NotExercised)
}

pub fn trials() -> Vec<Trial> {
    let set_ups = SET_UPS.iter();
    let mut trials: Vec<_> = set_ups
        .map(|it| Trial::test(format!("set-up::{}", it.name), || it.passes()))
        .collect();
    let plain = Harness::new(|| Subject::default().start());
    trials.extend(plain.suite(SUITE.clone()).named("plain").strict().trials());
    trials.extend([
        Trial::test(
            "set-up::every_scenario_passes_in_one",
            every_scenario_passes_in_one,
        ),
        Trial::test(
            "cost::an_ordinary_agent_gets_few_messages",
            an_ordinary_agent_gets_few_messages,
        ),
    ]);
    trials
}

fn every_scenario_passes_in_one() -> Result<(), Failed> {
    let results = || SET_UPS.iter().flat_map(|it| &it.report().results);
    let mut unproved = Vec::new();
    for scenario in SUITE.scenarios() {
        let on_binding = |&binding| {
            scenario
                .versions
                .iter()
                .map(move |&version| (binding, version))
        };
        let places = scenario.bindings.iter().flat_map(on_binding);
        let is_tested = |(binding, version): &(Binding, Version)| {
            *version == Version::V1_0 || matches!(binding, Binding::JsonRpc | Binding::Card)
        };
        for (binding, version) in places.filter(is_tested) {
            let is_it = |it: &&ScenarioResult| {
                it.scenario == scenario.id
                    && (it.binding, it.protocol_version) == (binding, version)
            };
            // A scenario about JSON has nothing to say of gRPC, in any set-up.
            let is_for_json = results().filter(is_it).any(|it| {
                it.reason
                    .as_ref()
                    .is_some_and(|it| it.starts_with("protobuf cannot"))
            });
            if !is_for_json
                && !results()
                    .filter(is_it)
                    .any(|it| it.outcome == Outcome::Passed)
            {
                let reason = results().filter(is_it).find_map(|it| it.reason.clone());
                unproved.push(format!(
                    "{} never passes on {binding} {version}: {reason:?}",
                    scenario.id
                ));
            }
        }
    }
    verdict(unproved)
}

fn an_ordinary_agent_gets_few_messages() -> Result<(), Failed> {
    let subject = Subject {
        echo: Some(Duration::from_secs(2)),
        quirks: vec!["any-media-type"],
        protocols: vec![Version::V1_0],
        ..Subject::default()
    };
    let (estimate, mut report) = subject.estimate_and_run();
    assert_eq!(estimate.ordinary - estimate.refused, PLANNED_MESSAGES);
    let count = |report: &a2a_tck::report::Report| report.messages_sent - report.messages_refused;
    // On a busy machine a check may lose its race with a task, and make another.
    if count(&report) > PLANNED_MESSAGES {
        report = subject.unhurried().run();
    }
    let worked_on = count(&report);
    assert!(worked_on <= PLANNED_MESSAGES, "{worked_on} were worked on");
    verdict(
        wrong_findings(&report, |_| true)
            .into_iter()
            .chain(errors(&report)),
    )
}
