//! What every command does around its own work on an agent: start it, wait for it, plan a run, and
//! stop it again, whenever the user may interrupt.

use std::{path::Path, sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Failure, options::Target, output, signals::Stop, started_agent::StartedAgent};
use crate::{
    Run, Settings, Suite,
    report::{Policy, Report, Trouble},
    runner::discover::card_answers,
};

const WAIT_AFTER_START: Duration = Duration::from_secs(60);
const POLL_GAP: Duration = Duration::from_millis(50);

/// What came of a command's work on an agent.
pub(super) enum Work<T> {
    Done {
        outcome: T,
        /// Set if the agent that the kit started ended meanwhile.
        exit_note: Option<String>,
    },
    /// There was no agent to judge, or the user interrupted. The report says which.
    NotBegun(Box<Report>),
}

/// Gives `work` a planned run, and the token that Ctrl-C cancels.
pub(super) async fn with_agent<T>(
    target: &Target,
    suite: Arc<Suite>,
    settings: Settings,
    work: impl AsyncFnOnce(&Run, &CancellationToken) -> Result<T, Failure>,
) -> Result<Work<T>, Failure> {
    let (start, stop) = (
        target.agent.start.as_deref(),
        Stop::on_signals_or_hang_up()?,
    );
    let interrupted = Work::NotBegun(Box::new(Report {
        interrupted: true,
        ..Report::blank(&settings.target)
    }));
    let mut started = None;
    let whole = async {
        let prepared = stop.asked.run_until_cancelled(async {
            if let Some(command) = start {
                let folder = target.start_folder.as_deref().unwrap_or(Path::new("."));
                started = Some(start_agent(command, folder, &settings).await?);
            }
            let late = match target.agent.wait.or(start.and(Some(WAIT_AFTER_START))) {
                Some(limit) => wait_for_card(&settings, limit, &mut started).await,
                None => None,
            };
            Ok::<_, Failure>((Run::prepare(suite, settings).await?, late))
        });
        let Some((run, late)) = prepared.await.transpose()? else {
            return Ok::<_, Failure>(None);
        };
        if run.problem().is_some() {
            // What card there is can still be judged.
            let mut report = run
                .execute_until(&stop.asked, &Policy::default(), |_| ())
                .await;
            if let Some((problem, late)) = report.problem.as_mut().zip(late) {
                problem.message = format!("{late}; {}", problem.message);
                show_output(&mut started, &run).await;
            }
            return Ok(Some(Work::NotBegun(Box::new(report))));
        }
        let outcome = work(&run, &stop.asked).await?;
        let exit_note = started.as_mut().and_then(StartedAgent::failure).map(|status| {
            format!("the agent ended during the run ({status}); its last output went to standard error")
        });
        if exit_note.is_some() {
            show_output(&mut started, &run).await;
        }
        Ok(Some(Work::Done { outcome, exit_note }))
    };
    let done = stop.forced.run_until_cancelled(whole).await;
    if let Some(agent) = started {
        stop.forced.run_until_cancelled(agent.stop()).await;
    }
    Ok(done.transpose()?.flatten().unwrap_or(interrupted))
}

async fn start_agent(
    command: &str,
    folder: &Path,
    settings: &Settings,
) -> Result<StartedAgent, Failure> {
    if card_answers(settings).await {
        return Err(Box::new(Trouble::new(
            "an agent already answers at the target, and would be tested in place of yours",
            "stop it, or leave out the `start` option",
        )));
    }
    StartedAgent::start(command, folder)
        .map_err(|error| format!("cannot run the start command: {error}").into())
}

/// Says why the wait ended, if it was not for a card.
async fn wait_for_card(
    settings: &Settings,
    limit: Duration,
    started: &mut Option<StartedAgent>,
) -> Option<String> {
    let time = humantime::format_duration(limit);
    output::status(&format!("waiting up to {time} for the agent's card"));
    let answered = timeout(limit, async {
        while !card_answers(settings).await {
            if let Some(status) = started.as_mut().and_then(StartedAgent::failure) {
                return Some(format!("the start command failed ({status})"));
            }
            sleep(POLL_GAP).await;
        }
        None
    });
    let too_late = |_| Some(format!("the agent was not ready within {time} (--wait)"));
    answered.await.unwrap_or_else(too_late)
}

async fn show_output(started: &mut Option<StartedAgent>, run: &Run) {
    if let Some(agent) = started.take() {
        agent.stop_and_show_output(&run.secrets).await;
    }
}
