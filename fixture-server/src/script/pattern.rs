//! A rule's regular expression.
//!
//! A script may have thousands, and each costs much to compile and to run. So one is compiled only
//! when a text holds all the plain words that it asks for.

use std::{collections::BTreeMap, fmt, sync::OnceLock};

use regex_automata::{PatternID, meta::Regex};
use regex_syntax::ast::{Ast, parse::Parser};
use schemars::JsonSchema;
use serde::Deserialize;

/// The named groups of a match.
pub(super) type Captures = BTreeMap<String, String>;

/// A regular expression. Its named groups are in the template variable `match`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(super) struct Pattern {
    pub source: String,
    /// Text, in lower case, that every match contains.
    words: Vec<String>,
    /// Nothing if it is too large.
    regex: OnceLock<Option<Regex>>,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let tree = Parser::new()
            .parse(&source)
            .map_err(|it| invalid(it.kind()))?;
        let mut translator = regex_syntax::hir::translate::Translator::new();
        translator
            .translate(&source, &tree)
            .map_err(|it| invalid(it.kind()))?;
        // Only counted repetition or sheer length can make a valid pattern too large.
        let may_be_large = source.contains('{') || source.len() > 200;
        let pattern = Self {
            words: words(&tree),
            source,
            regex: OnceLock::new(),
        };
        if may_be_large && pattern.regex().is_none() {
            return Err("this regular expression is too large; repeat less, or use `+`".into());
        }
        Ok(pattern)
    }
}

fn invalid(cause: impl fmt::Display) -> String {
    format!(
        "this is not a regular expression: {cause}; \
         put `\\` before a character that is meant literally"
    )
}

/// The runs of ASCII literals at the top level, the longest first.
fn words(tree: &Ast) -> Vec<String> {
    let Ast::Concat(concat) = tree else {
        return Vec::new();
    };
    let letter = |item: &Ast| match item {
        Ast::Literal(literal) if literal.c.is_ascii() => Some(literal.c.to_ascii_lowercase()),
        _ => None,
    };
    let runs = concat.asts.split(|item| letter(item).is_none());
    let runs = runs.map(|run| String::from_iter(run.iter().filter_map(letter)));
    let mut words: Vec<_> = runs.filter(|word| !word.is_empty()).collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words
}

/// The form in which texts are compared, whatever their letter case.
pub(super) fn fold(text: &str) -> String {
    // Unicode matches the long s with `s`, and does not lower it to one.
    let folded = text.to_lowercase();
    if folded.contains('ſ') {
        folded.replace('ſ', "s")
    } else {
        folded
    }
}

impl Pattern {
    /// `folded` is [`fold`] of the text.
    pub(super) fn is_match(&self, text: &str, folded: &str) -> bool {
        self.words.iter().all(|word| folded.contains(word))
            && self.regex().is_some_and(|regex| regex.is_match(text))
    }

    pub(super) fn captures(&self, text: &str) -> Option<Captures> {
        let regex = self.regex()?;
        let mut found = regex.create_captures();
        regex.captures(text, &mut found);
        let names = regex.group_info().pattern_names(PatternID::ZERO).flatten();
        let groups = names.filter_map(|name| {
            Some((
                name.to_owned(),
                text[found.get_group_by_name(name)?].to_owned(),
            ))
        });
        Some(groups.collect())
    }

    fn regex(&self) -> Option<&Regex> {
        // With a Unicode `\w`, the tables of the one-pass engine take half a megabyte.
        let config = || Regex::config().onepass(false);
        let build = || {
            Regex::builder()
                .configure(config())
                .build(&self.source)
                .ok()
        };
        self.regex.get_or_init(build).as_ref()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::with_cases(500)
        })]

        #[test]
        fn asking_for_words_first_changes_no_match(
            source in r"(\(\?i\)|\(\?x\)|\^)?([skK ]|s\?|\(k\)|\||\.){1,4}",
            text in "[sSkKſ\u{212a} İ]{0,6}",
        ) {
            let pattern = Pattern::try_from(source.clone()).unwrap();
            let expected = Regex::new(&source).unwrap().is_match(&text);
            prop_assert_eq!(pattern.is_match(&text, &fold(&text)), expected);
        }
    }

    #[test]
    fn a_pattern_that_is_too_large_is_refused_at_once() {
        assert!(
            Pattern::try_from("((a{1000}){1000}){1000}".to_owned())
                .unwrap_err()
                .contains("too large")
        );
    }
}
