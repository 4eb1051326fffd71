//! JUnit XML: a suite for each binding, and a case for each check.

use std::{collections::BTreeMap, time::Duration};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Policy, Review, ScenarioResult, account, cause::Weight, printable, tally::Standing};

pub(super) fn render(review: &Review) -> String {
    let mut suites: BTreeMap<_, TestSuite> = BTreeMap::new();
    for result in &review.report.results {
        let suite = suites
            .entry(result.binding)
            .or_insert_with(|| TestSuite::new(result.binding.to_string()));
        suite.add_test_case(check(result, review.policy));
    }
    // What belongs to no check needs a case too, or the file would be green when the run is not.
    let mut run = TestSuite::new("run");
    for cause in review
        .causes
        .iter()
        .filter(|cause| cause.is_about_the_run())
    {
        let mut case = weighed(cause.title, cause.weight, &cause.statement, cause.plain());
        case.set_classname("a2a-tck.run");
        run.add_test_case(case);
    }
    let mut report = quick_junit::Report::new("a2a-tck");
    report.set_time(Duration::from_millis(review.report.duration_ms));
    report.add_test_suites(suites.into_values().chain((run.tests > 0).then_some(run)));
    report.to_string().expect("writing to memory does not fail")
}

fn check(result: &ScenarioResult, policy: &Policy) -> TestCase {
    let reason = result.why();
    let mut case = match (account(result, policy), Standing::of(result, policy)) {
        (Some((weight, text)), _) => {
            let mut new = policy.new_findings(result);
            let blocking = new.find(|finding| policy.blocks(finding.level));
            let message = blocking.map_or(reason.to_owned(), |finding| {
                format!("{}: {}", finding.rule, finding.message)
            });
            weighed(&result.scenario, weight, &message, text)
        }
        (None, Standing::Passed) => TestCase::new(&result.scenario, TestCaseStatus::success()),
        (None, standing) => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(format!("{standing}: {}", printable(reason)));
            TestCase::new(&result.scenario, status)
        }
    };
    case.set_classname(format!("a2a-tck.{}", result.binding));
    case.set_time(Duration::from_millis(result.duration_ms));
    case
}

fn weighed(name: &str, weight: Weight, message: &str, text: String) -> TestCase {
    let kind = match weight {
        Weight::Fail => NonSuccessKind::Failure,
        Weight::Error => NonSuccessKind::Error,
        Weight::Warn | Weight::Known => {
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
