//! Annotations for GitHub Actions.

use super::{Review, cause::Weight, printable};

impl Review<'_> {
    /// One workflow command for each cause that the baseline does not list.
    pub(crate) fn annotations(&self) -> String {
        let mut lines = String::new();
        for cause in &self.causes {
            let command = match cause.weight {
                Weight::Fail | Weight::Error => "error",
                Weight::Warn => "warning",
                Weight::Known => continue,
            };
            let title = encode(&printable(&cause.heading()))
                .replace(':', "%3A")
                .replace(',', "%2C");
            lines += &format!(
                "::{command} title=A2A {title}::{}\n",
                encode(&cause.plain())
            );
        }
        lines
    }
}

fn encode(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
