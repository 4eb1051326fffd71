use a2a_tck::{Baseline, Harness, Settings, Suite};
use a2a_tck_fixture::Fixture;
use libtest_mimic::Arguments;

use crate::support::*;

fn harness(answer: &'static str) -> Harness {
    let mut suite = Suite::builtin();
    suite.add_yaml("team.yaml", &sample("team.yaml")).unwrap();
    let start = move || async move {
        let fixture = Fixture::builder()
            .script(script(answer))
            .start()
            .await
            .unwrap();
        let settings = Settings::new(fixture.url().parse().unwrap());
        (fixture, settings)
    };
    Harness::new(start).suite(suite)
}

/// How many of the team's tests on HTTP+JSON passed, failed and were ignored.
fn counts(harness: Harness) -> [u64; 3] {
    let project = Project::new();
    let logfile = Some(project.path("log").display().to_string());
    let arguments = Arguments {
        filter: Some("rest::team/".to_owned()),
        logfile,
        ..Arguments::default()
    };
    let conclusion = libtest_mimic::run(&arguments, harness.trials());
    [
        conclusion.num_passed,
        conclusion.num_failed,
        conclusion.num_ignored,
    ]
}

#[test]
fn a_check_passes_fails_or_is_ignored() {
    assert_eq!(counts(harness(POLITE)), [2, 0, 1]);
    assert_eq!(counts(harness(RUDE)), [1, 1, 1]);
    assert_eq!(counts(harness(RUDE).strict()), [0, 2, 1]);
}

#[test]
fn a_known_finding_passes() {
    let project = Project::new();
    project.write("known.json", sample("baseline.json"));
    let baseline = Baseline::read(&project.path("known.json")).unwrap();
    assert_eq!(counts(harness(RUDE).baseline(baseline)), [2, 0, 1]);
}

#[test]
fn tests_are_listed_without_an_agent_and_all_fail_if_there_is_none() {
    let absent = Harness::new(|| async { ((), Settings::new(dead_url().parse().unwrap())) });
    let mut trials = absent.named("desk").trials();
    assert!(
        trials
            .iter()
            .all(|trial| trial.name().starts_with("desk::"))
    );
    trials.truncate(3);
    let project = Project::new();
    let logfile = Some(project.path("log").display().to_string());
    let conclusion = libtest_mimic::run(
        &Arguments {
            logfile,
            ..Arguments::default()
        },
        trials,
    );
    assert_eq!(conclusion.num_failed, 3);
    assert!(project.read("log").contains("no agent card"));
}
