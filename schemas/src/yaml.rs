//! Reading the YAML files that people write, with mistakes reported at their line.

use std::fmt::Display;

use serde::de::DeserializeOwned;
pub use serde_saphyr::{Location, Spanned};

pub use crate::one_or_many::OneOrMany;

/// How many items all the aliases of a file may stand for.
const ALIAS_ITEMS: usize = 100_000;

/// A mistake in a file: where it is, what is wrong, and how to fix it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Mistake(String);

/// A file's name and text.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    /// The name to show in messages.
    pub name: &'a str,
    /// The whole file.
    pub text: &'a str,
}

impl Source<'_> {
    /// Parses every document of the file. Alias bombs and deep nesting are refused.
    pub fn documents<T: DeserializeOwned>(&self) -> Result<Vec<T>, Mistake> {
        let options = serde_saphyr::options! {
            // Without this, the country `NO` and the key `on` would turn into flags.
            strict_booleans: true,
            // Many entries may share one anchor. What is capped is how far aliases expand.
            budget: serde_saphyr::budget! {
                enforce_alias_anchor_ratio: false,
                max_documents: 100_000,
            },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: ALIAS_ITEMS },
        };
        serde_saphyr::from_multiple_with_options(self.text, options)
            .map_err(|error| self.explain(&error))
    }

    /// A mistake at a place that the parser reported.
    pub fn mistake(&self, at: Location, problem: impl Display, fix: impl Display) -> Mistake {
        let (line, column) = (at.line(), at.column());
        let Some(text) = self.line(at) else {
            return Mistake(format!("{}: {problem}\n  fix: {fix}", self.name));
        };
        let is_shown = |c: &char| !c.is_control() && *c != '\u{feff}';
        let shown: String = text.chars().filter(is_shown).take(160).collect();
        Mistake(format!(
            "{}:{line}:{column}: {problem}\n  {line} | {shown}\n  fix: {fix}",
            self.name
        ))
    }

    fn line(&self, at: Location) -> Option<&str> {
        let index = (at.line() as usize).checked_sub(1)?;
        Some(self.text.lines().nth(index).unwrap_or(""))
    }

    fn explain(&self, error: &serde_saphyr::Error) -> Mistake {
        let message = error
            .without_snippet()
            .render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let problem = message
            .split_once(" at line ")
            .map_or(&*message, |(text, _)| text);
        let at = error.location().unwrap_or(Location::UNKNOWN);
        if problem.contains("total_replayed_events") {
            let problem = format_args!("aliases expand to more than {ALIAS_ITEMS} items");
            return self.mistake(at, problem, "nest fewer aliases inside anchors");
        }
        if problem.contains("limits breached") {
            let problem = "with its aliases expanded, the file is too large or nests too deeply";
            return self.mistake(at, problem, "split it, or use fewer aliases and levels");
        }
        // A type that checks itself words its error as "the problem; the fix".
        match (misspelling(problem), problem.rsplit_once("; ")) {
            (Some(fix), _) => self.mistake(at, problem, fix),
            (None, Some((problem, fix))) => self.mistake(at, problem, fix),
            (None, None) => {
                self.mistake(at, problem, usual_fix(problem, self.line(at).unwrap_or("")))
            }
        }
    }
}

/// The fix for a line that the parser stumbled over, going by what people most often get wrong.
fn usual_fix(problem: &str, line: &str) -> &'static str {
    if line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces, not tabs"
    } else if line.contains('\u{a0}') {
        "replace the no-break space in this line with a plain one"
    } else if line.contains(": {{") || line.contains("- {{") {
        "put quotes around a value that starts with `{{`"
    } else if line.starts_with("```") {
        "remove the Markdown fence"
    } else if line.trim_start().starts_with("//") {
        "start a comment with `#`"
    } else if problem.contains("recursion limit") {
        "nest fewer levels"
    } else if problem.contains("invalid u") || problem.contains("invalid i") {
        "write a whole number, with no quotes"
    } else {
        "check this line's keys, indentation and quoting"
    }
}

/// Turns serde's "unknown field `x`, expected one of a, b" into a suggestion.
pub fn misspelling(message: &str) -> Option<String> {
    let (unknown, expected) = message.split_once("unknown ")?.1.split_once("expected ")?;
    let names = expected
        .trim_start_matches("one of ")
        .split([',', ' ', '`', '\n']);
    let names = names.filter(|name| !matches!(*name, "" | "or"));
    Some(suggestion(unknown.split('`').nth(1)?, names))
}

/// "did you mean `x`?" for the nearest known name, or else the names to choose from.
pub fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 16;
    // Comparing takes long, and the name may be a client's.
    let unknown = unknown[..unknown.floor_char_boundary(100)].to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&unknown, &name.to_lowercase());
    let known: Vec<&str> = known.into_iter().collect();
    match known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(nearest) if likeness(nearest) > 0.8 || known.len() > LISTED => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) => format!("use one of: {}", known.join(", ")),
        None => "nothing is defined that could stand here".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_a_limit_is_told_which() {
        let aliases = ["*a"; 1000].join(", ");
        for (text, cause) in [
            (
                format!("[&a {}, {aliases}]", "x".repeat(100_000)),
                "aliases expanded",
            ),
            ("[".repeat(10_000) + &"]".repeat(10_000), "levels"),
        ] {
            let source = Source {
                name: "file",
                text: &text,
            };
            let mistake = source
                .documents::<serde_json::Value>()
                .unwrap_err()
                .to_string();
            assert!(mistake.contains(cause), "{mistake}");
        }
    }
}
