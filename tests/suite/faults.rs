//! The fault matrix: each fault trips exactly the rules that it declares.

use std::time::Duration;

use a2a_tck::{
    Rule,
    report::{Report, SkipKind},
};
use a2a_tck_fixture::{Entry, faults};
use libtest_mimic::{Failed, Trial};

use crate::subject::{
    PROTOCOLS, SUITE, Subject, bindings_for, errors, findings, is_asked, reasons, verdict,
    wrong_findings,
};

/// A fault may hang, and the kit then waits about this long to prove it.
const TIMEOUT: Duration = Duration::from_secs(3);
/// How long the echo agent works on each message.
const ECHO_WORK: Duration = Duration::from_secs(1);
/// What a fault that breaks no rule, and leaves the kit unable to tell, is run against.
const PLAIN_SCENARIOS: [&str; 3] = ["send/plain-message", "stream/task", "get/working-task"];
const NEEDS_TLS: &str = "card-plaintext-behind-tls";

pub fn trials() -> Vec<Trial> {
    let test = match is_asked("echo") {
        true => is_found_on_echo,
        false => trips_its_rules,
    };
    let trial =
        |fault: &'static Entry| Trial::test(format!("fault::{}", fault.name), move || test(fault));
    faults().iter().map(trial).collect()
}

fn trips_its_rules(fault: &'static Entry) -> Result<(), Failed> {
    let compares = fault.rules.iter().any(|it| it == "binding.equivalent");
    let runs = match compares {
        true => vec![PROTOCOLS.to_vec()],
        false => bindings_for(fault).into_iter().map(|it| vec![it]).collect(),
    };
    verdict(runs.into_iter().flat_map(|bindings| {
        let subject = Subject {
            bindings,
            ..subject(fault)
        };
        mismatches(fault, subject)
    }))
}

fn mismatches(fault: &Entry, mut subject: Subject) -> Vec<String> {
    let undeclared = |report: &Report| wrong_findings(report, |it| !fault.rules.contains(&it.rule));
    let mut report = subject.run();
    let mut lines = undeclared(&report);
    // A busy machine can make the kit miss a finding, but it may never make it invent one.
    if !missed(fault, &report).is_empty() {
        subject = subject.unhurried();
        report = subject.run();
        lines.extend(undeclared(&report));
    }
    let missed = missed(fault, &report);
    if !missed.is_empty() {
        lines.extend(explain(&missed, &subject, &report));
    }
    lines
}

/// A measurement more than a test: some faults need a situation that such an agent never gets into.
fn is_found_on_echo(fault: &'static Entry) -> Result<(), Failed> {
    let subject = Subject {
        echo: Some(ECHO_WORK),
        ..subject(fault)
    };
    let report = subject.run();
    let missed = missed(fault, &report);
    match missed.len() < fault.rules.len().max(1) {
        true => Ok(()),
        false => verdict(explain(&missed, &subject, &report)),
    }
}

fn subject(fault: &'static Entry) -> Subject {
    let rules: Vec<&Rule> = fault.rules.iter().filter_map(|id| SUITE.rule(id)).collect();
    let citing = rules.iter().flat_map(|it| it.scenarios.iter().cloned());
    let only = match (is_asked("whole-suite"), rules.is_empty()) {
        (true, _) => Vec::new(),
        (false, true) => PLAIN_SCENARIOS.map(String::from).into(),
        (false, false) => citing.collect(),
    };
    Subject {
        fault: Some(&fault.name),
        only,
        tls: fault.name == NEEDS_TLS,
        profile: rules.iter().find_map(|it| it.profile),
        timeout: TIMEOUT,
        names_receiver: rules.iter().any(|it| it.id == "push.delivered"),
        ..Subject::default()
    }
}

/// What the fault should have led to, and did not.
fn missed<'a>(fault: &'a Entry, report: &Report) -> Vec<&'a str> {
    if fault.rules.is_empty() && errors(report).is_empty() {
        return vec!["an error"];
    }
    let has_fired = |rule: &str| findings(report).any(|(_, it)| it.rule == rule);
    let declared = fault.rules.iter().map(String::as_str);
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
