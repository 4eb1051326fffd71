//! Generated sequences of calls. Each is written as a scenario and is loaded, run and
//! checked like any other; one that breaks a rule is shrunk and kept as a file.

mod actions;
mod inputs;
mod results;
mod search;
mod sequence;
mod sequence_runner;
mod shrink;
#[cfg(test)]
mod tests;
mod values;
mod writer;

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use self::{inputs::Inputs, search::Search, sequence_runner::SequenceRunner, shrink::Attempt};
use crate::{
    Run,
    report::{Policy, Report, ScenarioResult, counted},
};

/// The most messages that an agent with no test convention gets, unless the settings say otherwise.
const MESSAGE_LIMIT: usize = 100;

/// How far to explore.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Explorer {
    /// The same seed gives the same sequences on the same agent.
    pub seed: u64,
    /// The most sequences to generate.
    pub cases: usize,
    /// The whole time, shrinking included.
    pub time: Duration,
}

/// Something that happened while exploring.
pub(crate) enum Event {
    /// A sequence ended, with or without a finding that the baseline lacks.
    SequenceEnded { has_failed: bool },
    /// The search is over, and this many failures are being shrunk.
    Shrinking(usize),
}

/// What exploring found.
#[derive(Debug)]
pub(crate) struct Exploration {
    /// The sequences with no new finding, and the smallest one for each broken rule.
    pub report: Report,
    /// Those smallest ones, and the first that ended in an error, as scenarios.
    pub reproductions: Vec<Reproduction>,
}

/// A scenario that shows a failure again.
#[derive(Debug, Clone)]
pub(crate) struct Reproduction {
    /// The scenario's id without its area, fit to name a file.
    pub name: String,
    /// How many calls it makes, polls aside.
    pub calls: usize,
    /// The scenario file.
    pub yaml: String,
}

impl Explorer {
    /// Explores a run's agent. The findings that `policy`'s baseline knows are not pursued.
    pub(crate) async fn explore(
        &self,
        run: &Run,
        policy: &Policy,
        stop: &CancellationToken,
        on_event: impl Fn(Event),
    ) -> Exploration {
        let Ok(session) = &run.session else {
            return Exploration {
                report: run.report(Vec::new(), false),
                reproductions: Vec::new(),
            };
        };
        let runner = SequenceRunner::new(run, session, stop, self.time);
        let probed = runner.probe().await;
        let search = Search::new(self, &runner, policy, &probed);
        let found = search.run(session.settings().jobs(), &on_event).await;
        let mut notes = found.notes(self.seed);
        notes.extend(Inputs::of(&session.agent.card).note());

        runner.release_unused();
        on_event(Event::Shrinking(found.failures.len()));
        let (mut kept, mut cut_short) = (Vec::new(), 0);
        let shrinking = stream::iter(found.failures)
            .map(async |(rule, failure)| (search.shrink(&rule, failure).await, rule));
        let shrunk: Vec<_> = shrinking
            .buffered(session.settings().jobs())
            .collect()
            .await;
        for ((smallest, is_cut_short), rule) in shrunk {
            cut_short += usize::from(is_cut_short);
            kept.push(self.reproduce(&rule, &format!("broke {rule}"), smallest));
        }
        let first_error = found.first_error;
        kept.extend(first_error.map(|it| self.reproduce("error", "did not run to its end", it)));
        notes.extend((cut_short > 0).then(|| shrinking_note(cut_short)));
        run.finish().await;

        let (smallest, reproductions): (Vec<_>, _) = kept.into_iter().unzip();
        let results = found.results.into_values().chain(smallest);
        let results = results.chain(probed.refusals.iter().cloned()).collect();
        let mut report = run.report(results, stop.is_cancelled());
        report.notes.extend(notes);
        Exploration {
            report,
            reproductions,
        }
    }

    /// Names a sequence after its cause, in the report and in its file alike.
    fn reproduce(
        &self,
        cause: &str,
        outcome: &str,
        attempt: Attempt,
    ) -> (ScenarioResult, Reproduction) {
        let name = format!("{cause}-{}", self.seed);
        let result = ScenarioResult {
            scenario: format!("explore/{name}"),
            title: format!("A generated sequence that {outcome}"),
            ..attempt.result
        };
        let reproduction = Reproduction {
            yaml: attempt.sequence.to_yaml(&result.scenario, &result.title),
            calls: attempt.sequence.operations().len(),
            name,
        };
        (result, reproduction)
    }
}

fn shrinking_note(cut_short: usize) -> String {
    format!(
        "the budget ended before {} could be shrunk fully: raise --time or --max-messages",
        counted(cut_short, "failure")
    )
}
