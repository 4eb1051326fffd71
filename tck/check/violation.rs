//! What the checks give: broken rules, each tied to an exchange.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use a2a_tck_schemas::Version;

use crate::traffic::{Exchange, dialect};

/// The limit is for each rule, so that many violations of a minor one cannot hide a grave one.
const MOST_PER_RULE: usize = 50;

/// A broken rule, without its level and words.
#[derive(Debug, Clone)]
pub(crate) struct Violation {
    pub rule: String,
    /// The index of the exchange that broke it.
    pub exchange: usize,
    pub path: Option<String>,
    pub expected: String,
    pub actual: String,
    pub retry_reason: Option<RetryReason>,
    /// Its path and words are those of the wire, not of the 1.0 shape that the rules read.
    pub is_on_the_wire: bool,
    /// It is that the exchange did not end.
    pub is_hang: bool,
}

impl Violation {
    /// The violation with the path and the names that its exchange has on the wire.
    pub(crate) fn on_the_wire(&self, exchange: &Exchange) -> Cow<'_, Self> {
        if self.is_on_the_wire || exchange.version == Version::V1_0 {
            return Cow::Borrowed(self);
        }
        // What follows a colon or a bracket may be the agent's own words.
        let own_words = self
            .actual
            .find([':', '{', '['])
            .unwrap_or(self.actual.len());
        let (actual, quoted) = self.actual.split_at(own_words);
        Cow::Owned(Self {
            path: self.path.as_deref().map(|path| exchange.wire_path(path)),
            expected: dialect::with_names_of_0_3(&self.expected),
            actual: dialect::with_names_of_0_3(actual) + quoted,
            is_on_the_wire: true,
            ..self.clone()
        })
    }
}

/// What a correct agent could have done that looks the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RetryReason {
    /// Its store lags, so the read is worth making again.
    Lag,
    /// It has dropped a finished task meanwhile.
    Purge,
}

/// Violations, with repeats inside one exchange dropped so that a long stream cannot flood them.
#[derive(Debug, Default)]
pub(crate) struct Violations {
    list: Vec<Violation>,
    /// For each rule, the exchanges and the paths, less their indexes, at which it was broken.
    seen: HashMap<String, HashSet<(usize, String)>>,
}

/// Takes the violations of one exchange.
pub(crate) struct Sink<'a> {
    violations: &'a mut Violations,
    exchange: usize,
    retry_reason: Option<RetryReason>,
    is_on_the_wire: bool,
    is_hang: bool,
}

impl Violations {
    pub(crate) fn on(&mut self, exchange: usize) -> Sink<'_> {
        Sink {
            violations: self,
            exchange,
            retry_reason: None,
            is_on_the_wire: false,
            is_hang: false,
        }
    }

    pub(crate) fn push(&mut self, violation: Violation) {
        let shape = violation
            .path
            .iter()
            .flat_map(|path| path.chars())
            .filter(|c| !c.is_ascii_digit())
            .collect();
        let seen = self.seen.entry(violation.rule.clone()).or_default();
        if seen.len() < MOST_PER_RULE && seen.insert((violation.exchange, shape)) {
            self.list.push(violation);
        }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        other
            .list
            .into_iter()
            .for_each(|violation| self.push(violation));
    }

    /// Takes out all but the first `kept`, as if they had never been added.
    pub(crate) fn split_off(&mut self, kept: usize) -> Self {
        let mut later = Self::default();
        for (place, violation) in std::mem::take(self).list.into_iter().enumerate() {
            let half = if place < kept { &mut *self } else { &mut later };
            half.push(violation);
        }
        later
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&Violation) -> bool) {
        self.list.retain(keep);
    }

    pub(crate) fn drop_excused(&mut self, retry_reason: RetryReason) {
        self.list.retain(|it| it.retry_reason != Some(retry_reason));
    }

    pub(crate) fn as_slice(&self) -> &[Violation] {
        &self.list
    }
}

impl Sink<'_> {
    /// The same sink, for violations that a lagging store could explain.
    pub(crate) fn unless_lag(&mut self) -> Sink<'_> {
        self.unless(RetryReason::Lag)
    }

    pub(crate) fn unless(&mut self, retry_reason: RetryReason) -> Sink<'_> {
        Sink {
            retry_reason: Some(retry_reason),
            ..self.reborrow()
        }
    }

    /// The same sink, for violations that were found in the JSON as it was on the wire.
    pub(crate) fn on_the_wire(&mut self) -> Sink<'_> {
        Sink {
            is_on_the_wire: true,
            ..self.reborrow()
        }
    }

    /// The same sink, for an exchange that should have ended and did not.
    pub(crate) fn of_hang(&mut self) -> Sink<'_> {
        Sink {
            is_hang: true,
            ..self.reborrow()
        }
    }

    fn reborrow(&mut self) -> Sink<'_> {
        Sink {
            violations: self.violations,
            ..*self
        }
    }

    pub(crate) fn add(
        &mut self,
        rule: &str,
        expected: impl Into<String>,
        actual: impl Into<String>,
    ) {
        self.push(rule, None, expected.into(), actual.into());
    }

    /// Adds a violation at a JSON path.
    pub(crate) fn add_at(
        &mut self,
        rule: &str,
        path: impl Into<String>,
        expected: impl Into<String>,
        actual: impl Into<String>,
    ) {
        self.push(rule, Some(path.into()), expected.into(), actual.into());
    }

    pub(crate) fn push(
        &mut self,
        rule: &str,
        path: Option<String>,
        expected: String,
        actual: String,
    ) {
        let Self {
            exchange,
            retry_reason,
            is_on_the_wire,
            is_hang,
            ..
        } = *self;
        self.violations.push(Violation {
            rule: rule.to_owned(),
            exchange,
            path,
            expected,
            actual,
            retry_reason,
            is_on_the_wire,
            is_hang,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_one_rule_leaves_room_for_another() {
        let mut violations = Violations::default();
        for exchange in 0..1000 {
            violations.on(exchange).add("minor", "", "");
        }
        violations.on(1000).add("grave", "", "");
        assert_eq!(violations.as_slice()[MOST_PER_RULE].rule, "grave");
    }
}
