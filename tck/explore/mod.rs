//! Generated sequences of calls. Each is written as a scenario and goes through the same loader,
//! driver and judge as any other; one that breaks a rule is shrunk and kept as a file.

mod moves;
mod script;
mod search;
mod shrink;
mod stage;
#[cfg(test)]
mod tests;
mod values;
mod writer;

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use self::{
    search::{Harvest, Search},
    shrink::Trial,
    stage::Stage,
};
use crate::{
    Run,
    report::{Policy, Report, counted},
};

/// The most messages that an agent with no test convention gets, unless the settings say otherwise.
pub(crate) const MESSAGE_LIMIT: usize = 100;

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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    /// A sequence ended, with or without a finding that the baseline lacks.
    Played {
        /// Whether it had such a finding.
        has_failed: bool,
    },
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
        let stage = Stage::new(run, session, stop, self.time);
        let survey = stage.survey().await;
        let search = Search::new(self, &stage, policy, &survey);
        let Harvest {
            mut results,
            failures,
            error,
            summary,
        } = search.run(run.jobs(), &on_event).await;
        stage.settle_accounts();
        on_event(Event::Shrinking(failures.len()));
        let shrunk = stream::iter(failures).map(async |(rule, failure)| {
            let (smallest, is_cut_short) = search.shrink(&rule, failure).await;
            let title = format!("A generated sequence that broke {rule}");
            (self.reproduce(&rule, &title, smallest), is_cut_short)
        });
        let mut kept: Vec<_> = shrunk.buffered(run.jobs()).collect().await;
        let title = "A generated sequence that did not run to its end";
        kept.extend(error.map(|it| (self.reproduce("error", title, it), false)));
        run.finish().await;

        let cut_short = kept
            .iter()
            .filter(|(_, is_cut_short)| *is_cut_short)
            .count();
        let (smallest, reproductions): (Vec<_>, _) = kept.into_iter().map(|(it, _)| it).unzip();
        results.extend(smallest.into_iter().chain(survey.refusals.iter().cloned()));
        let mut report = run.report(results, stop.is_cancelled());
        report.notes.push(summary);
        if cut_short > 0 {
            report.notes.push(format!(
                "the budget ended before {} could be shrunk fully: raise --time or --max-messages",
                counted(cut_short, "failure")
            ));
        }
        Exploration {
            report,
            reproductions,
        }
    }

    fn reproduce(
        &self,
        cause: &str,
        title: &str,
        failure: Trial,
    ) -> (crate::report::ScenarioResult, Reproduction) {
        let Trial {
            script, mut result, ..
        } = failure;
        let name = format!("{cause}-{}", self.seed);
        (result.scenario, result.title) = (format!("explore/{name}"), title.to_owned());
        let reproduction = Reproduction {
            yaml: script.to_yaml(&result.scenario, title),
            calls: script.operations().len(),
            name,
        };
        (result, reproduction)
    }
}
