use super::*;
use crate::{Baseline, Settings};

fn sample() -> Report {
    serde_json::from_str(include_str!("../../tests/cli/samples/report.json")).unwrap()
}

fn with_sample<T>(use_it: impl FnOnce(&Review) -> T) -> T {
    let report = sample();
    let settings = Settings::new(report.target.parse().unwrap());
    let commands = Commands {
        one_check: Some("a2a-tck --target localhost:9999".to_owned()),
        curl: Some(Curl::new("curl".to_owned(), &settings)),
        update_baseline: Some("a2a-tck --baseline known.json --update-baseline".to_owned()),
    };
    use_it(&Review::new(&report, &Policy::default(), &commands))
}

#[test]
fn terminal() {
    let text = with_sample(|review| {
        terminal::render(
            review,
            Layout {
                width: Some(100),
                ..Layout::default()
            },
        )
    });
    insta::assert_snapshot!(anstream::adapter::strip_str(&text));
}

#[test]
fn markdown() {
    insta::assert_snapshot!(with_sample(|review| Format::Markdown.render(review)));
}

#[test]
fn junit() {
    insta::assert_snapshot!(with_sample(|review| Format::Junit.render(review)));
}

/// A run of `cancel/a` and `cancel/b`, which race with the agent. Each ends as a word says:
/// `passed`, `skipped`, or else the rule and the operation of a finding.
fn racing_run(endings: [&str; 2]) -> Report {
    let mut report = sample();
    let model = report
        .results
        .iter()
        .find(|it| it.outcome == Outcome::Failed)
        .unwrap()
        .clone();
    let result = |(name, ending): (&str, &str)| {
        let finding = ending.split_once(' ').map(|(rule, operation)| Finding {
            rule: rule.to_owned(),
            operation: operation.to_owned(),
            ..model.findings[0].clone()
        });
        let is_skipped = ending == "skipped";
        ScenarioResult {
            scenario: name.to_owned(),
            outcome: if is_skipped {
                Outcome::Skipped
            } else {
                Outcome::Passed
            },
            reason: is_skipped.then(|| "too late".to_owned()),
            skip: is_skipped.then_some(SkipKind::NotExercised),
            depends_on_timing: true,
            findings: Vec::from_iter(finding),
            ..model.clone()
        }
    };
    report.results.retain(|it| it.outcome == Outcome::Warned);
    report.results.extend(
        ["cancel/a", "cancel/b"]
            .into_iter()
            .zip(endings)
            .map(result),
    );
    report
}

#[test]
fn under_a_baseline_a_lost_race_changes_no_verdict_and_a_new_fault_does() {
    for (updates, now, verdict) in [
        (&["x.y GetTask"][..], ["passed", "passed"], Verdict::Passed),
        (&["x.y GetTask"], ["skipped", "passed"], Verdict::Passed),
        (
            &["x.y GetTask"],
            ["x.y CancelTask", "passed"],
            Verdict::Passed,
        ),
        (&["skipped"], ["x.y GetTask", "passed"], Verdict::Passed),
        (
            &["x.y GetTask", "passed"],
            ["x.y GetTask", "passed"],
            Verdict::Passed,
        ),
        (&["passed"], ["x.y GetTask", "passed"], Verdict::Failed),
        (
            &["passed", "skipped"],
            ["x.y GetTask", "passed"],
            Verdict::Passed,
        ),
        (
            &["skipped", "passed"],
            ["x.y GetTask", "passed"],
            Verdict::Failed,
        ),
        (&["skipped"], ["passed", "x.y GetTask"], Verdict::Failed),
        (&["x.y GetTask"], ["x.z GetTask", "passed"], Verdict::Failed),
        (&["passed"], ["skipped", "skipped"], Verdict::Failed),
    ] {
        let (mut policy, mut baseline) = (Policy::default(), Baseline::default());
        for ending in updates {
            baseline.update(&racing_run([ending, "passed"]), &policy.scope);
        }
        policy.baseline = Some(baseline);
        let both = ["cancel/a", "cancel/b"].map(str::to_owned);
        policy.required.insert("cancel".to_owned(), both.into());
        let (report, commands) = (racing_run(now), Commands::default());
        assert_eq!(
            Review::new(&report, &policy, &commands).verdict,
            verdict,
            "{updates:?}, then {now:?}"
        );
    }
}
