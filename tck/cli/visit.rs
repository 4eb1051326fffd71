//! What every command does around its own work on an agent: start it, wait for it, plan a run, and
//! stop it again, whenever the user may interrupt.

use std::{path::Path, sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Failure, launch::Launch, options::AgentOptions, output, signals::Stop};
use crate::{
    Run, Settings, Suite,
    report::{Report, Trouble},
    runner::discover::card_answers,
};

const WAIT_AFTER_START: Duration = Duration::from_secs(60);
const POLL_GAP: Duration = Duration::from_millis(50);

pub(super) enum Visit<T> {
    Made {
        outcome: T,
        /// A note, if the agent that the kit started died meanwhile.
        obituary: Option<String>,
    },
    /// There was no agent to judge, or the user interrupted. The report says which.
    Prevented(Box<Report>),
}

/// Gives `work` a planned run, and the token that Ctrl-C cancels.
pub(super) async fn visit<T>(
    options: &AgentOptions,
    suite: Arc<Suite>,
    settings: Settings,
    work: impl AsyncFnOnce(&Run, &CancellationToken) -> Result<T, Failure>,
) -> Result<Visit<T>, Failure> {
    if options.start.is_some() && card_answers(&settings).await {
        return Err(Box::new(Trouble::new(
            "an agent already answers at the target, and would be tested in place of yours",
            "stop it, or leave out the `start` option",
        )));
    }
    let stop = Stop::on_signals()?;
    let not_begun = Visit::Prevented(Box::new(Report {
        interrupted: true,
        ..Report::blank(&settings.target)
    }));
    let mut host = Host::new(options)?;
    let visit = host.receive(suite, settings, &stop.asked, work);
    let visit = stop.forced.run_until_cancelled(visit).await;
    if let Some(launch) = host.launch {
        stop.forced.run_until_cancelled(launch.end()).await;
    }
    Ok(visit.transpose()?.flatten().unwrap_or(not_begun))
}

/// The agent's side of a visit.
struct Host {
    launch: Option<Launch>,
    wait: Option<Duration>,
}

impl Host {
    fn new(options: &AgentOptions) -> Result<Self, Failure> {
        let folder = options.start_folder.as_deref().unwrap_or(Path::new("."));
        let launch = options.start.as_ref().map(|it| Launch::begin(it, folder));
        let launch = launch.transpose();
        let launch = launch.map_err(|error| format!("cannot run the start command: {error}"))?;
        let wait = options.wait.or(launch.as_ref().map(|_| WAIT_AFTER_START));
        Ok(Self { launch, wait })
    }

    /// Nothing if the user interrupts before there is a plan.
    async fn receive<T>(
        &mut self,
        suite: Arc<Suite>,
        settings: Settings,
        stop: &CancellationToken,
        work: impl AsyncFnOnce(&Run, &CancellationToken) -> Result<T, Failure>,
    ) -> Result<Option<Visit<T>>, Failure> {
        let prepared = stop.run_until_cancelled(async {
            let lateness = self.wait_for_card(&settings).await;
            (lateness, Run::prepare(suite, settings).await)
        });
        let Some((lateness, run)) = prepared.await else {
            return Ok(None);
        };
        let run = run?;
        if run.problem().is_none() {
            let outcome = work(&run, stop).await?;
            let obituary = self.obituary(&run).await;
            return Ok(Some(Visit::Made { outcome, obituary }));
        }
        // What card there is can still be judged.
        let mut report = run.execute_until(stop, |_| ()).await;
        if let Some((problem, lateness)) = report.problem.as_mut().zip(lateness) {
            problem.message = format!("{lateness}; {}", problem.message);
            self.show_output(&run).await;
        }
        Ok(Some(Visit::Prevented(Box::new(report))))
    }

    /// Says why the wait ended, if it was not for a card.
    async fn wait_for_card(&mut self, settings: &Settings) -> Option<String> {
        let wait = self.wait?;
        let limit = humantime::format_duration(wait);
        output::status(&format!("waiting up to {limit} for the agent's card"));
        let answered = timeout(wait, async {
            while !card_answers(settings).await {
                if let Some(status) = self.launch.as_mut().and_then(Launch::failure) {
                    return Some(format!("the start command failed ({status})"));
                }
                sleep(POLL_GAP).await;
            }
            None
        });
        let too_late = |_| Some(format!("the agent was not ready within {limit} (--wait)"));
        answered.await.unwrap_or_else(too_late)
    }

    async fn obituary(&mut self, run: &Run) -> Option<String> {
        let status = self.launch.as_mut()?.failure()?;
        self.show_output(run).await;
        Some(format!(
            "the agent ended during the run ({status}); its last output went to standard error"
        ))
    }

    async fn show_output(&mut self, run: &Run) {
        if let Some(launch) = self.launch.take() {
            launch.end_and_show_output(&run.secrets).await;
        }
    }
}
