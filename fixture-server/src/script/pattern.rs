//! A rule's regular expression.
//!
//! A script may have thousands, and each costs much to compile and to run. So one is compiled only
//! when a text holds all the plain words that it asks for.

use std::{collections::BTreeMap, fmt, sync::OnceLock};

use regex_automata::{PatternID, meta::Regex};
use regex_syntax::{
    ast::{Ast, parse::Parser},
    hir::{Hir, HirKind},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{budget::Budget, failure::Failure};

/// A plain search gets through this many bytes for one of the budget.
pub(super) const FAST_SEARCH: usize = 16;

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
    /// The most work that a search does for each byte of the text.
    positions: usize,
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
        let translated = translator
            .translate(&source, &tree)
            .map_err(|it| invalid(it.kind()))?;
        Ok(Self {
            words: words(&tree),
            positions: positions(&translated),
            source,
            regex: OnceLock::new(),
        })
    }
}

/// How many characters, classes and groups the expression has, with its repetitions written out.
fn positions(expression: &Hir) -> usize {
    match expression.kind() {
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => positions(&group.sub).saturating_add(1),
        HirKind::Repetition(repeated) => {
            let times = repeated.max.unwrap_or(repeated.min).max(1);
            positions(&repeated.sub).saturating_mul(times as usize)
        }
        HirKind::Concat(all) | HirKind::Alternation(all) => {
            all.iter().map(positions).fold(0, usize::saturating_add)
        }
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

/// Whether the text has this piece. It is false once the budget is used up.
pub(super) fn contains(text: &str, piece: &str, budget: &Budget) -> bool {
    budget.spend(text.len() / FAST_SEARCH).is_ok() && text.contains(piece)
}

impl Pattern {
    /// Whether it compiles. Only counted repetition or sheer length can make it too large for that.
    pub(super) fn fits(&self, budget: &Budget) -> bool {
        let may_be_large = self.source.contains('{') || self.source.len() > 200;
        !may_be_large || self.regex(budget).is_some()
    }

    /// `folded` is [`fold`] of the text. It is false once the budget is used up.
    pub(super) fn is_match(&self, text: &str, folded: &str, budget: &Budget) -> bool {
        self.words.iter().all(|word| contains(folded, word, budget))
            && budget
                .spend(self.positions.saturating_mul(text.len()))
                .is_ok()
            && self.regex(budget).is_some_and(|regex| regex.is_match(text))
    }

    pub(super) fn captures(&self, text: &str, budget: &Budget) -> Result<Captures, Failure> {
        let Some(regex) = self.regex(budget) else {
            return Ok(Captures::new());
        };
        let groups = regex.group_info();
        let names: Vec<_> = groups.pattern_names(PatternID::ZERO).flatten().collect();
        if names.is_empty() {
            return Ok(Captures::new());
        }
        // At each position the search copies where every group stands.
        let per_byte = self
            .positions
            .saturating_mul(groups.slot_len().div_ceil(FAST_SEARCH));
        budget.spend(per_byte.saturating_mul(text.len().max(FAST_SEARCH)))?;
        let mut found = regex.create_captures();
        regex.captures(text, &mut found);
        let matched = names.into_iter().filter_map(|name| {
            Some((
                name.to_owned(),
                text[found.get_group_by_name(name)?].to_owned(),
            ))
        });
        Ok(matched.collect())
    }

    fn regex(&self, budget: &Budget) -> Option<&Regex> {
        let build = || {
            // With a Unicode `\w`, the tables of the one-pass engine take half a megabyte.
            let config = Regex::config().onepass(false);
            let regex = Regex::builder()
                .configure(config)
                .build(&self.source)
                .ok()?;
            budget.add(regex.memory_usage());
            Some(regex)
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
            prop_assert_eq!(pattern.is_match(&text, &fold(&text), &Budget::default()), expected);
        }
    }

    #[test]
    fn a_pattern_that_is_too_large_is_refused_at_once() {
        let pattern = Pattern::try_from("((a{1000}){1000}){1000}".to_owned()).unwrap();
        assert!(!pattern.fits(&Budget::default()));
    }
}
