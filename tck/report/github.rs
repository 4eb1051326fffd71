//! Annotations for GitHub Actions.

use super::{cause::Severity, review::Review, text::printable};

/// One workflow command for each cause that the baseline does not list.
pub(crate) fn annotations(review: &Review) -> String {
    let mut lines = String::new();
    for cause in &review.causes {
        let command = match cause.severity {
            Severity::Fail | Severity::Error => "error",
            Severity::Warn => "warning",
            Severity::Known => continue,
        };
        let title = encode(&printable(&cause.heading()));
        let title = title.replace(':', "%3A").replace(',', "%2C");
        lines += &format!(
            "::{command} title=A2A {title}::{}\n",
            encode(&cause.plain())
        );
    }
    lines
}

fn encode(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
