//! A baseline beside a run: what is stale, what was withdrawn, and the baseline that follows.

use std::collections::{BTreeMap, BTreeSet};

use super::{Baseline, Entry};
use crate::{
    Binding,
    report::{Policy, Report, counted},
};

/// What a run says about findings.
struct Sightings<'r> {
    /// An entry for each distinct finding, in order.
    shown: Vec<Entry>,
    /// For each check, whether it ran to its end on every interface of its binding.
    completed: BTreeMap<(&'r str, Binding), bool>,
}

impl<'r> Sightings<'r> {
    fn of(report: &'r Report) -> Self {
        let mut scenarios: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        let mut completed = BTreeMap::new();
        for result in &report.results {
            let check = (&*result.scenario, result.binding);
            *completed.entry(check).or_insert(true) &= result.is_complete();
            for it in &result.findings {
                let key = (
                    &*it.rule,
                    result.binding,
                    &*it.operation,
                    it.normalised_path(),
                );
                let ids = scenarios.entry(key).or_default();
                ids.insert(result.scenario.clone());
            }
        }
        let shown = scenarios.into_iter();
        let shown = shown.map(|((rule, binding, operation, path), scenarios)| Entry {
            rule: rule.to_owned(),
            binding,
            operation: operation.to_owned(),
            path,
            reason: String::new(),
            scenarios,
        });
        let shown = shown.collect();
        Self { shown, completed }
    }

    fn again(&self, entry: &Entry) -> Option<&Entry> {
        let found = self.shown.binary_search_by_key(&entry.key(), Entry::key);
        found.ok().map(|index| &self.shown[index])
    }

    fn ran(&self, scenario: &str, binding: Binding) -> bool {
        self.completed.get(&(scenario, binding)) == Some(&true)
    }

    /// Whether the run would have shown this entry, and did not.
    fn is_stale(&self, entry: &Entry, policy: &Policy) -> bool {
        !entry.scenarios.is_empty()
            && entry.scenarios.iter().all(|id| self.ran(id, entry.binding))
            && !policy.muted_rules.contains(&entry.rule)
            && self.again(entry).is_none()
    }
}

impl Baseline {
    pub(crate) fn stale(&self, report: &Report, policy: &Policy) -> Vec<&Entry> {
        let observations = Sightings::of(report);
        let entries = self.entries.iter();
        entries
            .filter(|it| observations.is_stale(it, policy))
            .collect()
    }

    /// The bindings that the card no longer offers, with the selected scenarios that ran on them.
    pub(crate) fn withdrawn(
        &self,
        report: &Report,
        policy: &Policy,
    ) -> BTreeMap<Binding, BTreeSet<&str>> {
        let selected: BTreeSet<_> = report.results.iter().map(|it| &*it.scenario).collect();
        let offered: BTreeSet<_> = report.results.iter().map(|it| it.binding).collect();
        let is_chosen = |binding| policy.bindings.is_empty() || policy.bindings.contains(binding);
        let mut withdrawn = BTreeMap::new();
        for (binding, ids) in &self.coverage {
            let ids = ids.iter().map(String::as_str);
            let ids: BTreeSet<_> = ids.filter(|id| selected.contains(id)).collect();
            if is_chosen(binding) && !offered.contains(binding) && !ids.is_empty() {
                withdrawn.insert(*binding, ids);
            }
        }
        withdrawn
    }

    /// This baseline after a run: new findings in, stale ones out. Reasons stay, and so does all
    /// that the run left out. A run that may have missed findings gives the reason instead.
    pub(crate) fn updated(&self, report: &Report, policy: &Policy) -> Result<Self, String> {
        check_is_full(report)?;
        let observations = Sightings::of(report);
        let mut next = self.clone();
        next.entries.retain(|it| !observations.is_stale(it, policy));
        for entry in &mut next.entries {
            if let Some(seen) = observations.again(entry) {
                entry
                    .scenarios
                    .retain(|id| !observations.ran(id, seen.binding));
                entry.scenarios.extend(seen.scenarios.iter().cloned());
            }
        }
        let shown = observations.shown.into_iter();
        next.entries
            .extend(shown.filter(|it| !self.lists(it.key())));
        next.sort();
        next.update_coverage(report, policy);
        Ok(next)
    }

    fn update_coverage(&mut self, report: &Report, policy: &Policy) {
        let withdrawn: Vec<_> = self.withdrawn(report, policy).into_keys().collect();
        let (ran, skipped): (Vec<_>, _) = report.results.iter().partition(|it| it.skip.is_none());
        for result in ran {
            let ids = self.coverage.entry(result.binding).or_default();
            ids.insert(result.scenario.clone());
        }
        for result in skipped.into_iter().filter(|_| !policy.read_only) {
            let ids = self.coverage.entry(result.binding).or_default();
            ids.remove(&result.scenario);
        }
        self.coverage
            .retain(|binding, ids| !ids.is_empty() && !withdrawn.contains(binding));
    }
}

/// A check that ended in an error may hide findings, and its cause, such as a missing credential,
/// may have made others skip.
fn check_is_full(report: &Report) -> Result<(), String> {
    match report.errors() {
        _ if !report.is_whole() => Err("the run did not complete".to_owned()),
        0 => Ok(()),
        errors => Err(format!(
            "{} could not be judged; mend the cause, or leave them out with --skip or --binding",
            counted(errors, "check")
        )),
    }
}
