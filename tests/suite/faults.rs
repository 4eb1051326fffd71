//! The fault matrix: each fault trips exactly the rules that it declares.

use std::{collections::BTreeSet, time::Duration};

use a2a_tck::{
    Binding, Version,
    report::{Report, SkipKind},
};
use a2a_tck_fixture::{Entry, faults};
use libtest_mimic::{Failed, Trial};

use crate::subject::{
    PROTOCOLS, Subject, bindings_for, errors, findings, is_asked, reasons, rules_in, verdict,
    wrong_findings,
};

/// A fault may hang, and the kit then waits about this long to prove it.
const TIMEOUT: Duration = Duration::from_secs(3);
/// How long the echo agent works on each message.
const ECHO_WORK: Duration = Duration::from_secs(1);
/// What a fault that breaks no rule, and leaves the kit unable to tell, is run against.
const PLAIN_SCENARIOS: [&str; 3] = ["send/plain-message", "stream/task", "get/working-task"];
const BUDGETS: [usize; 3] = [1, 3, 10];
const IN_A_SHARED_MESSAGE: &str = "rest-takes-only-json";
const NEEDS_TLS: &str = "card-plaintext-behind-tls";

/// A fault in one protocol version.
#[derive(Clone, Copy)]
struct Case {
    fault: &'static Entry,
    version: Version,
}

/// Every fault runs on 1.0. On 0.3, those of its own run, and as many others as its rules need.
pub fn trials() -> Vec<Trial> {
    let test = if is_asked("echo") {
        is_found_on_echo
    } else {
        trips_its_rules
    };
    let (own, shared): (Vec<_>, Vec<_>) = faults()
        .iter()
        .partition(|it| it.versions == [Version::V0_3]);
    let mut trials = Vec::new();
    let mut add = |prefix: &str, fault: &'static Entry, version| {
        let name = format!("fault::{prefix}{}", fault.name);
        trials.push(Trial::test(name, move || test(Case { fault, version })));
    };
    shared
        .iter()
        .for_each(|fault| add("", fault, Version::V1_0));
    let mut tripped = BTreeSet::new();
    for fault in own.into_iter().chain(shared) {
        let (rules, before) = (rules_in(fault, Version::V0_3), tripped.len());
        tripped.extend(rules.iter().map(|rule| &rule.id));
        let is_own = fault.versions == [Version::V0_3];
        if is_own || tripped.len() > before || (is_asked("every-version") && !rules.is_empty()) {
            add("0.3::", fault, Version::V0_3);
        }
    }
    let fault = faults().iter().find(|it| it.name == IN_A_SHARED_MESSAGE);
    let (fault, version) = (fault.unwrap(), Version::V1_0);
    trials.push(Trial::test(format!("shared::{}", fault.name), move || {
        is_found_when_shared(Case { fault, version })
    }));
    trials
}

fn trips_its_rules(case: Case) -> Result<(), Failed> {
    let breaks = |rule: &str| case.fault.rules.iter().any(|it| it == rule);
    let runs = match case.version {
        Version::V0_3 => vec![vec![Binding::JsonRpc]],
        _ if breaks("binding.equivalent") => vec![PROTOCOLS.to_vec()],
        _ => bindings_for(case.fault)
            .into_iter()
            .map(|it| vec![it])
            .collect(),
    };
    verdict(runs.into_iter().flat_map(|bindings| {
        let mut subject = Subject {
            bindings,
            ..subject(case)
        };
        if breaks("version.same-task") {
            subject.protocols.clear();
        }
        mismatches(case, subject)
    }))
}

fn mismatches(case: Case, mut subject: Subject) -> Vec<String> {
    let undeclared =
        |report: &Report| wrong_findings(report, |it| !case.fault.rules.contains(&it.rule));
    let mut report = subject.run();
    let mut lines = undeclared(&report);
    // A busy machine can make the kit miss a finding, but it may never make it invent one.
    if !missed(case, &report).is_empty() {
        subject = subject.unhurried();
        report = subject.run();
        lines.extend(undeclared(&report));
    }
    let missed = missed(case, &report);
    if !missed.is_empty() {
        lines.extend(explain(&missed, &subject, &report));
    }
    lines
}

/// A measurement more than a test: some faults need a situation that such an agent never gets into.
fn is_found_on_echo(case: Case) -> Result<(), Failed> {
    let mut subject = Subject {
        echo: Some(ECHO_WORK),
        budget: BUDGETS
            .into_iter()
            .find(|budget| is_asked(&format!("budget-{budget}"))),
        ..subject(case)
    };
    if subject.budget.is_some() {
        (subject.only, subject.bindings) = (Vec::new(), bindings_for(case.fault));
    }
    is_found(case, &subject)
}

/// A fault in one scenario's part of a shared message must not get lost among the other parts.
fn is_found_when_shared(case: Case) -> Result<(), Failed> {
    let subject = Subject {
        echo: Some(Duration::from_millis(50)),
        only: ["rest", "send"].map(String::from).into(),
        bindings: vec![Binding::Rest],
        ..subject(case)
    };
    is_found(case, &subject)
}

fn is_found(case: Case, subject: &Subject) -> Result<(), Failed> {
    let report = subject.run();
    let missed = missed(case, &report);
    match missed.len() < rules_in(case.fault, case.version).len().max(1) {
        true => Ok(()),
        false => verdict(explain(&missed, subject, &report)),
    }
}

/// The fixture with a fault, and the scenarios that cite the fault's rules.
#[cfg(unix)]
pub fn subject_of(fault: &'static Entry, version: Version) -> Subject {
    subject(Case { fault, version })
}

fn subject(Case { fault, version }: Case) -> Subject {
    let rules = rules_in(fault, version);
    let citing = rules.iter().flat_map(|it| it.scenarios.iter().cloned());
    let only = match (is_asked("whole-suite"), rules.is_empty()) {
        (true, _) => Vec::new(),
        (false, true) => PLAIN_SCENARIOS.map(String::from).into(),
        (false, false) => citing.collect(),
    };
    Subject {
        fault: Some(&fault.name),
        only,
        protocols: vec![version],
        tls: fault.name == NEEDS_TLS,
        profile: rules.iter().find_map(|it| it.profile),
        timeout: TIMEOUT,
        names_receiver: rules.iter().any(|it| it.id == "push.delivered"),
        ..Subject::default()
    }
}

/// What the fault should have led to, and did not.
fn missed(Case { fault, version }: Case, report: &Report) -> Vec<&'static str> {
    if fault.rules.is_empty() && errors(report).is_empty() {
        return vec!["an error"];
    }
    let has_fired = |rule: &str| findings(report).any(|(_, it)| it.rule == rule);
    let declared = rules_in(fault, version)
        .into_iter()
        .map(|rule| rule.id.as_str());
    declared.filter(|rule| !has_fired(rule)).collect()
}

/// What was missed, and the first few reasons that scenarios stopped for.
fn explain(missed: &[&str], subject: &Subject, report: &Report) -> Vec<String> {
    let mut lines = vec![format!(
        "missed on {:?}: {}",
        subject.bindings,
        missed.join(", ")
    )];
    let stops = reasons(report, |it| it.skip != Some(SkipKind::NotApplicable));
    lines.extend(stops.into_iter().take(3));
    lines
}
