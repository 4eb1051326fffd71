//! The kinds of report that are written to files.

use super::{html, junit, markdown, review::Review};
use crate::printable::printable_json;

/// A kind of report file.
#[derive(Debug, Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Format {
    /// Everything, for programs.
    Json,
    /// One test case for each check, for CI servers.
    Junit,
    /// The verdict and the causes, for a pull request or a job summary.
    #[strum(to_string = "markdown", serialize = "md")]
    Markdown,
    /// One static page, with the exchanges.
    Html,
}

impl Format {
    /// The content of a report file.
    pub(crate) fn render(self, review: &Review) -> String {
        match self {
            Self::Json => {
                let json = serde_json::to_string_pretty(review).expect("a review is plain data");
                format!("{}\n", printable_json(&json))
            }
            Self::Junit => junit::render(review),
            Self::Markdown => markdown::render(review),
            Self::Html => html::render(review),
        }
    }
}
