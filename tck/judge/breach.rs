//! What the judge gives: broken rules, each tied to an exchange.

use std::collections::{HashMap, HashSet};

/// The limit is for each rule, so that many breaches of a minor one cannot hide a grave one.
const MOST_PER_RULE: usize = 50;

/// A broken rule, before the ledger adds its level and words.
#[derive(Debug, Clone)]
pub(crate) struct Breach {
    pub rule: String,
    /// The index of the exchange in the transcript.
    pub exchange: usize,
    pub path: Option<String>,
    pub expected: String,
    pub actual: String,
    pub excuse: Option<Excuse>,
}

/// What a correct agent could have done that looks the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Excuse {
    /// Its store lags, so the read is worth making again.
    Lag,
    /// It has dropped a finished task meanwhile.
    Purge,
}

/// Breaches, with repeats inside one exchange dropped so that a long stream cannot flood them.
#[derive(Debug, Default)]
pub(crate) struct Breaches {
    list: Vec<Breach>,
    /// For each rule, the exchanges and the paths, less their indexes, at which it was broken.
    seen: HashMap<String, HashSet<(usize, String)>>,
}

/// Takes the breaches of one exchange.
pub(crate) struct Docket<'a> {
    breaches: &'a mut Breaches,
    exchange: usize,
    excuse: Option<Excuse>,
}

impl Breaches {
    pub(crate) fn on(&mut self, exchange: usize) -> Docket<'_> {
        Docket {
            breaches: self,
            exchange,
            excuse: None,
        }
    }

    pub(crate) fn push(&mut self, breach: Breach) {
        let shape = breach
            .path
            .iter()
            .flat_map(|path| path.chars())
            .filter(|c| !c.is_ascii_digit())
            .collect();
        let seen = self.seen.entry(breach.rule.clone()).or_default();
        if seen.len() < MOST_PER_RULE && seen.insert((breach.exchange, shape)) {
            self.list.push(breach);
        }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        other.list.into_iter().for_each(|breach| self.push(breach));
    }

    pub(crate) fn drop_excused(&mut self, excuse: Excuse) {
        self.list.retain(|it| it.excuse != Some(excuse));
    }

    pub(crate) fn as_slice(&self) -> &[Breach] {
        &self.list
    }
}

impl Docket<'_> {
    /// The same docket, for breaches that a lagging store could explain.
    pub(crate) fn unless_lag(&mut self) -> Docket<'_> {
        self.unless(Excuse::Lag)
    }

    pub(crate) fn unless(&mut self, excuse: Excuse) -> Docket<'_> {
        Docket {
            breaches: self.breaches,
            exchange: self.exchange,
            excuse: Some(excuse),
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

    /// Adds a breach at a JSON path.
    pub(crate) fn add_at(
        &mut self,
        rule: &str,
        path: impl Into<String>,
        expected: impl Into<String>,
        actual: impl Into<String>,
    ) {
        self.push(rule, Some(path.into()), expected.into(), actual.into());
    }

    pub(super) fn push(
        &mut self,
        rule: &str,
        path: Option<String>,
        expected: String,
        actual: String,
    ) {
        let Self {
            exchange, excuse, ..
        } = *self;
        self.breaches.push(Breach {
            rule: rule.to_owned(),
            exchange,
            path,
            expected,
            actual,
            excuse,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_one_rule_leaves_room_for_another() {
        let mut breaches = Breaches::default();
        for exchange in 0..1000 {
            breaches.on(exchange).add("minor", "", "");
        }
        breaches.on(1000).add("grave", "", "");
        assert_eq!(breaches.as_slice()[MOST_PER_RULE].rule, "grave");
    }
}
