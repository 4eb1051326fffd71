//! The results of calls that someone else makes, gathered one call at a time in bounded memory.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use super::{
    Evidence, Finding, Reporter, ScenarioResult, evidence,
    secrets::{Secrets, SeenSecrets},
    text::normalise_path,
};
use crate::{
    Binding, Scenario, Settings, SettingsError, Suite, Version,
    check::{Violation, client::Skip},
    protocol::card::Card,
    suite::{Abort, Selection},
    traffic::{Exchange, Transcript, Trouble},
};

/// A program repeats its mistakes, so only the first few of each kind are kept.
const EXAMPLES: usize = 3;
/// For each check and rule, whatever the kind.
const MOST_FINDINGS: usize = 50;
/// How many calls a trace shows.
pub(crate) const MOST_TRACED: usize = 10_000;

/// A call, with its number among the calls, and the card of its version.
#[derive(Clone, Copy)]
pub(crate) struct WatchedCall<'c> {
    pub index: usize,
    pub exchange: &'c Exchange,
    pub card: &'c Card,
}

/// A result for each check of a suite, on each binding and version that was used.
pub(crate) struct WatchedResults {
    suite: Suite,
    selection: Selection,
    bindings: Vec<Binding>,
    trace: bool,
    traced: usize,
    pub secrets: SeenSecrets,
    interfaces: BTreeMap<(Binding, Version), Vec<Check>>,
}

/// One check on one binding and version.
struct Check {
    scenario: Arc<Scenario>,
    is_selected: bool,
    has_applied: bool,
    skip: Option<Skip>,
    trouble: Option<Trouble>,
    findings: Vec<Finding>,
    exchanges: Vec<Evidence>,
    /// Where each call that is shown stands among `exchanges`.
    places: HashMap<usize, usize>,
    /// For each rule, the operation and the path of each violation that was kept.
    kinds: HashMap<String, Vec<(&'static str, Option<String>)>>,
}

impl WatchedResults {
    /// Of the settings, the filters, the bindings, the credentials and `trace` count.
    pub(crate) fn new(suite: Suite, settings: &Settings) -> Result<Self, SettingsError> {
        Ok(Self {
            selection: Selection::new(settings, &suite)?,
            suite,
            bindings: settings.bindings.clone(),
            trace: settings.trace,
            traced: 0,
            secrets: SeenSecrets::new(Secrets::new(settings)),
            interfaces: BTreeMap::new(),
        })
    }

    pub(crate) fn suite(&self) -> &Suite {
        &self.suite
    }

    /// Whether the calls on a binding are judged.
    pub(crate) fn includes(&self, binding: Binding) -> bool {
        self.bindings.is_empty() || binding == Binding::Card || self.bindings.contains(&binding)
    }

    /// Counts a call. `skipped` names the rules that had nothing to check in it.
    pub(crate) fn add_call(&mut self, call: WatchedCall, skipped: &[(&str, Skip)]) {
        let exchange = call.exchange;
        self.secrets.learn(exchange);
        self.traced += usize::from(self.trace);
        let is_traced = self.trace && self.traced <= MOST_TRACED;
        let secrets = is_traced.then(|| self.secrets.with_those_in([exchange], call.card));
        let checks = self.checks_of(exchange);
        for check in checks.iter_mut().filter(|check| !check.has_applied) {
            let operations = &check.scenario.watched_operations;
            let is_watched = operations.is_empty() || operations.iter().any(|it| exchange.is(*it));
            match skipped.iter().find(|(rule, _)| check.covers(rule)) {
                Some((_, skip)) => check.skip = Some(*skip),
                None if is_watched => check.has_applied = true,
                None => check.skip = Some(Skip::NotExercised("the client made no such call")),
            }
        }
        // Every check reads the same calls, so a trace shows them once.
        if let Some(secrets) = secrets
            && let Some(first) = checks.iter_mut().find(|check| check.is_selected)
        {
            first.show(call, &secrets);
        }
    }

    /// Gives the finding, unless it is left out by the filters, or as a repeat.
    pub(crate) fn add_violation(
        &mut self,
        call: WatchedCall,
        violation: &Violation,
    ) -> Option<Finding> {
        let check = self.check_for(call.exchange, &violation.rule)?;
        if !check.is_selected || !check.keeps(call.exchange, violation) {
            return None;
        }
        let scenario = check.scenario.clone();
        let secrets = self.secrets.with_those_in([call.exchange], call.card);
        let reporter = self.reporter(&secrets);
        let mut finding = reporter.finding(&scenario, violation, call.exchange)?;
        let check = self.check_for(call.exchange, &violation.rule)?;
        finding.exchange = check.show(call, &secrets);
        check.findings.push(finding.clone());
        Some(finding)
    }

    /// Notes that a call could not be judged, which keeps the run from passing.
    pub(crate) fn add_trouble(&mut self, call: WatchedCall, trouble: &Trouble) {
        let is_first = |check: &Check| check.trouble.is_none();
        if self.checks_of(call.exchange).iter().all(is_first) {
            let secrets = self.secrets.with_those_in([call.exchange], call.card);
            let mut checks = self.checks_of(call.exchange).iter_mut();
            if let Some(last) = checks.rfind(|check| check.is_selected) {
                last.trouble = Some(Trouble::new(secrets.mask(&trouble.message), &trouble.fix));
                last.show(call, &secrets);
            }
        }
    }

    /// Whether findings of a rule are reported.
    pub(crate) fn reports(&self, rule: &str, version: Version) -> bool {
        let rule = self.suite.rule(rule);
        rule.is_some_and(|it| it.versions.contains(&version) && self.selection.reports(it))
    }

    /// The results, in the order of the checks.
    pub(crate) fn results(&self) -> Vec<ScenarioResult> {
        let secrets = Secrets::of(&[], Vec::new());
        let mut results = Vec::new();
        for scenario in self.suite.scenarios() {
            for (&(binding, version), checks) in &self.interfaces {
                let is_this =
                    |check: &&Check| check.is_selected && check.scenario.id == scenario.id;
                results.extend(checks.iter().find(is_this).map(|check| {
                    let (findings, abort) = (check.findings.clone(), check.abort());
                    ScenarioResult {
                        exchanges: check.exchanges.clone(),
                        ..self.reporter(&secrets).without_exchanges(
                            scenario,
                            (binding, version),
                            findings,
                            abort.as_ref(),
                            Duration::ZERO,
                        )
                    }
                }));
            }
        }
        results
    }

    fn reporter<'r>(&'r self, secrets: &'r Secrets) -> Reporter<'r> {
        Reporter {
            suite: &self.suite,
            selection: &self.selection,
            secrets,
            trace: self.trace,
        }
    }

    fn checks_of(&mut self, exchange: &Exchange) -> &mut [Check] {
        let (binding, version) = (exchange.binding, exchange.version);
        if !self.includes(binding) {
            return &mut [];
        }
        self.interfaces
            .entry((binding, version))
            .or_insert_with(|| {
                let scenarios = self.suite.scenarios().iter();
                scenarios
                    .filter(|it| it.bindings.contains(&binding) && it.versions.contains(&version))
                    .map(|it| Check::new(it.clone(), self.selection.runs(it, &self.suite)))
                    .collect()
            })
    }

    /// The check that covers a rule, or else the last.
    fn check_for(&mut self, exchange: &Exchange, rule: &str) -> Option<&mut Check> {
        if !self.reports(rule, exchange.version) {
            return None;
        }
        let checks = self.checks_of(exchange);
        match checks.iter().position(|check| check.covers(rule)) {
            Some(place) => checks.get_mut(place),
            None => checks.last_mut(),
        }
    }
}

impl Check {
    fn new(scenario: Arc<Scenario>, is_selected: bool) -> Self {
        Self {
            scenario,
            is_selected,
            has_applied: false,
            skip: None,
            trouble: None,
            findings: Vec::new(),
            exchanges: Vec::new(),
            places: HashMap::new(),
            kinds: HashMap::new(),
        }
    }

    fn covers(&self, rule: &str) -> bool {
        self.scenario.rules.iter().any(|it| it == rule)
    }

    /// Counts a violation, if there is room for one more of its kind.
    fn keeps(&mut self, exchange: &Exchange, violation: &Violation) -> bool {
        let path = violation.path.as_deref().map(normalise_path);
        let kind = (exchange.name(), path);
        let kept = self.kinds.entry(violation.rule.clone()).or_default();
        let has_room =
            kept.len() < MOST_FINDINGS && kept.iter().filter(|it| **it == kind).count() < EXAMPLES;
        if has_room {
            kept.push(kind);
        }
        has_room
    }

    /// Adds a call to the exchanges, unless it is there already, and gives its place.
    fn show(&mut self, call: WatchedCall, secrets: &Secrets) -> usize {
        *self.places.entry(call.index).or_insert_with(|| {
            let shown = evidence::of(call.exchange, &Transcript::default(), secrets);
            self.exchanges.push(shown);
            self.exchanges.len() - 1
        })
    }

    fn abort(&self) -> Option<Abort> {
        if let Some(trouble) = &self.trouble {
            return Some(Abort::Error(trouble.clone()));
        }
        match self.skip? {
            _ if self.has_applied => None,
            Skip::NotApplicable(why) => Some(Abort::not_applicable(why)),
            Skip::NotExercised(why) => Some(Abort::not_exercised(why)),
        }
    }
}
