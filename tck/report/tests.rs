use super::{Curl, Format, Layout, Policy, Report, Review};
use crate::Settings;

/// The committed sample, which also shows that a stored report still opens.
fn with_sample<T>(use_it: impl FnOnce(&Review) -> T) -> T {
    let report: Report =
        serde_json::from_str(include_str!("../../tests/cli/samples/report.json")).unwrap();
    let settings = Settings::new(report.target.parse().unwrap());
    let policy = Policy {
        command: Some("a2a-tck --target localhost:9999".to_owned()),
        curl: Some(Curl::new("curl".to_owned(), &settings)),
        ..Policy::default()
    };
    use_it(&Review::new(&report, &policy))
}

#[test]
fn terminal() {
    let text = with_sample(|review| {
        review.terminal(Layout {
            width: Some(100),
            ..Layout::default()
        })
    });
    insta::assert_snapshot!(anstream::adapter::strip_str(&text));
}

#[test]
fn markdown() {
    insta::assert_snapshot!(with_sample(|review| review.render(Format::Markdown)));
}

#[test]
fn junit() {
    insta::assert_snapshot!(with_sample(|review| review.render(Format::Junit)));
}
