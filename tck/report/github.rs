//! Annotations for GitHub Actions.

use super::{cause::Severity, review::Review};
use crate::printable::printable;

/// GitHub shows 10 errors and 10 warnings for a step, and a step that fails adds an error itself.
const MOST_OF_A_KIND: usize = 9;
/// It cuts a message after 4,096 characters.
const MESSAGE_BYTES: usize = 4000;

/// A workflow command for each cause that the baseline does not list. If there are too many, the
/// last names the rest.
pub(crate) fn annotations(review: &Review) -> String {
    let kinds: [(_, &[_]); 2] = [
        ("error", &[Severity::Fail, Severity::Error]),
        ("warning", &[Severity::Warn]),
    ];
    let mut lines = String::new();
    for (kind, severities) in kinds {
        let causes = review.causes.iter();
        let mut notes: Vec<_> = causes
            .filter(|cause| severities.contains(&cause.severity))
            .map(|cause| (printable(&cause.heading()).into_owned(), cause.plain()))
            .collect();
        if notes.len() > MOST_OF_A_KIND {
            let rest: Vec<_> = notes
                .drain(MOST_OF_A_KIND - 1..)
                .map(|(title, _)| title)
                .collect();
            notes.push((format!("and {} more", rest.len()), rest.join("\n")));
        }
        for (title, mut message) in notes {
            if message.len() > MESSAGE_BYTES {
                message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
                message += "…\nThe job summary has the rest.";
            }
            let title = encode(&title).replace(':', "%3A").replace(',', "%2C");
            lines += &format!("::{kind} title=A2A {title}::{}\n", encode(&message));
        }
    }
    lines
}

fn encode(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
