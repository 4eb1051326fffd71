use super::{Commands, Curl, Format, Layout, Policy, Report, Review, terminal};
use crate::Settings;

/// The committed sample, which also shows that a stored report still opens.
fn with_sample<T>(use_it: impl FnOnce(&Review) -> T) -> T {
    let report: Report =
        serde_json::from_str(include_str!("../../tests/cli/samples/report.json")).unwrap();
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
