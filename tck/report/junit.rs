//! JUnit XML: a suite for each binding and protocol version, and a case for each check.

use std::{collections::BTreeMap, time::Duration};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{
    ScenarioResult, cause::Severity, fold::describe_result, review::Review, tally::Status,
};
use crate::printable::printable;

pub(super) fn render(review: &Review) -> String {
    let mut suites = BTreeMap::new();
    for result in &review.report.results {
        let cases: &mut Vec<_> = suites.entry(result.versioned_binding()).or_default();
        cases.push(check(result, review));
    }
    // What belongs to no check needs a case too, or the file would be green when the run is not.
    let causes = review.causes.iter().filter(|it| it.is_about_the_run());
    let run = causes.map(|it| case(it.title, it.severity, &it.statement, it.plain()));
    let suites = suites
        .into_iter()
        .map(|(on, it)| suite(&on.to_string(), it));
    let suites = suites.chain([suite("run", run.collect())]);
    let mut report = quick_junit::Report::new("a2a-tck");
    report.set_time(Duration::from_millis(review.report.duration_ms));
    report.add_test_suites(suites.filter(|suite| suite.tests > 0));
    report.to_string().expect("writing to memory does not fail")
}

/// CI servers keep one case of each name, so a repeat, as on a second interface, gets a number.
fn suite(name: &str, cases: Vec<TestCase>) -> TestSuite {
    let (mut suite, mut counts) = (TestSuite::new(name), BTreeMap::new());
    for mut case in cases {
        let count = counts.entry(case.name.to_string()).or_insert(0);
        *count += 1;
        if *count > 1 {
            case.name = format!("{} ({count})", case.name.as_str()).into();
        }
        // A dot would start a further level of packages.
        case.set_classname(format!("a2a-tck.{}", name.replace([' ', '.'], "_")));
        suite.add_test_case(case);
    }
    suite
}

fn check(result: &ScenarioResult, review: &Review) -> TestCase {
    let (policy, name) = (review.policy, &result.scenario);
    let described = describe_result(result, policy, review.commands);
    let mut case = match (described, Status::of(result, policy)) {
        (Some((mut severity, text)), _) => {
            // The run knows which errors the baseline's versions leave out of its verdict.
            if review.causes.iter().all(|cause| cause.severity > severity) {
                severity = Severity::Warn;
            }
            let mut findings = result.findings.iter();
            let message = match findings.find(|it| policy.severity(result, it) == Severity::Fail) {
                Some(finding) => &format!("{}: {}", finding.rule, finding.message),
                None => result.why(),
            };
            case(name, severity, message, text)
        }
        (None, Status::Passed) => TestCase::new(name, TestCaseStatus::success()),
        (None, status) => {
            let mut skipped = TestCaseStatus::skipped();
            skipped.set_message(format!("{status}: {}", printable(result.why())));
            TestCase::new(name, skipped)
        }
    };
    case.set_time(Duration::from_millis(result.duration_ms));
    case
}

fn case(name: &str, severity: Severity, message: &str, text: String) -> TestCase {
    let kind = match severity {
        Severity::Fail => NonSuccessKind::Failure,
        Severity::Error => NonSuccessKind::Error,
        Severity::Warn | Severity::Known => {
            let mut case = TestCase::new(name, TestCaseStatus::success());
            case.set_system_out(text);
            return case;
        }
    };
    let mut status = TestCaseStatus::non_success(kind);
    status
        .set_message(&*printable(message))
        .set_description(text);
    TestCase::new(name, status)
}
