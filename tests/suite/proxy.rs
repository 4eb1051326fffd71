//! The suite through the proxy: it finds what it finds directly, and the proxy blames a correct
//! agent for nothing.

use std::{collections::BTreeSet, process::Stdio};

use a2a_tck::{
    Level, Run, Version,
    report::{Finding, Party, Report},
};
use a2a_tck_fixture::{Entry, faults, quirks};
use libtest_mimic::{Failed, Trial};
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::subject::{Subject, bindings_for, errors, findings, is_asked, verdict, wrong_findings};

/// Each changes something that a proxy has to get right.
const USUAL_QUIRKS: [&str; 4] = [
    "signed-card",
    "card-by-version",
    "only-0-3",
    "lagging-store",
];

pub fn trials() -> Vec<Trial> {
    let plain = Trial::test("proxy::fixture", || {
        changes_nothing(Subject::default(), &[])
    });
    let mut trials = vec![plain];
    for quirk in quirks() {
        if is_asked("proxy") || USUAL_QUIRKS.contains(&quirk.name.as_str()) {
            let subject = Subject {
                quirks: vec![&quirk.name],
                bindings: bindings_for(quirk),
                speed: 2.0,
                ..Subject::default()
            };
            let test = move || changes_nothing(subject, &quirk.rules);
            trials.push(Trial::test(format!("proxy::quirk::{}", quirk.name), test));
        }
    }
    if is_asked("proxy") {
        let test = |fault: &'static Entry| {
            Trial::test(format!("proxy::fault::{}", fault.name), move || {
                is_seen(fault)
            })
        };
        trials.extend(faults().iter().filter(|it| !it.rules.is_empty()).map(test));
    }
    trials
}

/// `warnings` are the rules that the agent may be warned of.
fn changes_nothing(subject: Subject, warnings: &[String]) -> Result<(), Failed> {
    let (through, watched) = through_the_proxy(&subject);
    let is_blame = |it: &Finding| {
        it.party == Party::Agent && (it.level == Level::Must || !warnings.contains(&it.rule))
    };
    let mut complaints = wrong_findings(&watched, is_blame);
    complaints.extend(watched.problem.map(|problem| problem.message));
    if watched.messages_sent == 0 {
        complaints.push("the proxy saw no message".to_owned());
    }
    let outcome = |report: &Report| {
        // The proxy takes the signatures off, and a race can end either way.
        let stable = findings(report).filter(|(result, finding)| {
            let may_vary = result.depends_on_timing && warnings.contains(&finding.rule);
            !may_vary && !finding.rule.starts_with("signature.")
        });
        let found = stable.map(|(result, it)| format!("{} on {}", it.rule, result.binding));
        (BTreeSet::from_iter(found), errors(report).len())
    };
    let direct = subject.run();
    if outcome(&through) != outcome(&direct) {
        complaints.push(format!("directly: {:?}", outcome(&direct)));
        complaints.push(format!("through the proxy: {:?}", outcome(&through)));
        complaints.extend(errors(&through));
    }
    verdict(complaints)
}

/// A measurement more than a test: many rules rest on what only a scenario knows.
fn is_seen(fault: &'static Entry) -> Result<(), Failed> {
    let is_old = fault.versions == [Version::V0_3];
    let version = if is_old { Version::V0_3 } else { Version::V1_0 };
    let subject = Subject {
        bindings: bindings_for(fault),
        tls: false,
        ..crate::faults::subject_of(fault, version)
    };
    let (_, watched) = through_the_proxy(&subject);
    let is_found = findings(&watched).any(|(_, it)| fault.rules.contains(&it.rule));
    verdict((!is_found).then(|| "watching did not find it".to_owned()))
}

/// The report of the suite, and that of the proxy.
fn through_the_proxy(subject: &Subject) -> (Report, Report) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let (_fixture, mut settings) = subject.clone().start().await;
        let mut command = Command::new(env!("CARGO_BIN_EXE_a2a-tck"));
        command.args([
            "proxy",
            "--report",
            "json=-",
            "--target",
            settings.target.as_str(),
        ]);
        if let Some(token) = &settings.credentials.bearer {
            command.args(["--header", &format!("Authorization: Bearer {token}")]);
        }
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let mut proxy = command.spawn().unwrap();
        let mut lines = BufReader::new(proxy.stderr.take().unwrap()).lines();
        let mut report = Report::default();
        while let Some(line) = lines.next_line().await.unwrap() {
            if let Some(url) = line.strip_prefix("listening on ") {
                settings.target = url.parse().unwrap();
                let run = Run::prepare(subject.suite.clone(), settings.clone()).await;
                report = run.unwrap().execute().await;
                let id = Pid::from_raw(proxy.id().unwrap().cast_signed()).unwrap();
                kill_process(id, Signal::INT).unwrap();
                break;
            }
        }
        drop(lines);
        let output = proxy.wait_with_output().await.unwrap();
        (report, serde_json::from_slice(&output.stdout).unwrap())
    })
}
