//! The kinds of report that are written to files.

use serde_json::Value;

use super::{Review, html, junit, markdown, text::printable_json};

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

impl Review<'_> {
    /// The content of a report file.
    pub(crate) fn render(&self, format: Format) -> String {
        match format {
            Format::Json => {
                let json = serde_json::to_string_pretty(self).expect("a review is plain data");
                format!("{}\n", printable_json(&json))
            }
            Format::Junit => junit::render(self),
            Format::Markdown => markdown::render(self),
            Format::Html => html::render(self),
        }
    }

    /// The JSON Schema of [`Format::Json`].
    pub(crate) fn file_schema() -> Value {
        let settings = schemars::generate::SchemaSettings::default().for_serialize();
        settings
            .into_generator()
            .into_root_schema_for::<Review>()
            .to_value()
    }
}
