//! `--start` and `--wait`: an agent that lives as long as the run.

use std::{collections::VecDeque, path::Path, process::ExitStatus, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use super::{
    Failure,
    options::AgentOptions,
    output,
    process::{self, POLL_GAP, Process},
    signals::Stop,
};
use crate::{
    Run, Settings, Suite,
    discover::card_answers,
    report::{Report, mask_credentials, printable},
};

const DEFAULT_WAIT: Duration = Duration::from_secs(60);
const TAIL_BYTES: usize = 16 << 10;
const TAIL_LINES: usize = 20;

/// The agent's processes, if the kit started them. Dropping it kills them.
pub(super) struct Launch {
    process: Option<Process>,
    /// The end of what they printed.
    tail: Arc<Mutex<VecDeque<u8>>>,
    wait: Option<Duration>,
    settings: Settings,
}

impl Launch {
    /// Runs the start command, if there is one.
    pub(super) async fn begin(
        options: &AgentOptions,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let mut launch = Self {
            process: None,
            tail: Arc::default(),
            wait: options.wait,
            settings: settings.clone(),
        };
        let Some(line) = &options.start else {
            return Ok(launch);
        };
        if card_answers(settings).await {
            return Err("an agent already answers at the target, and would be tested in place of the one from --start\n  \
                fix: stop it, or leave out the `start` option".into());
        }
        let mut command = process::shell(line);
        command.current_dir(options.start_folder.as_deref().unwrap_or(Path::new(".")));
        let tail = Arc::clone(&launch.tail);
        let process = Process::spawn(command, move |chunk| {
            let mut tail = tail.lock();
            tail.extend(chunk);
            let excess = tail.len().saturating_sub(TAIL_BYTES);
            tail.drain(..excess);
        });
        launch.process =
            Some(process.map_err(|error| format!("cannot run the start command: {error}"))?);
        launch.wait.get_or_insert(DEFAULT_WAIT);
        Ok(launch)
    }

    /// Waits for the agent and plans a run. If there is nothing to run, the report says why.
    pub(super) async fn prepare(
        &mut self,
        suite: Arc<Suite>,
        stop: &Stop,
    ) -> Result<Result<Run, Box<Report>>, Failure> {
        let target = self.settings.target.clone();
        let prepared = stop.asked.run_until_cancelled(async {
            let trouble = self.wait_for_card().await;
            let run = Run::prepare(suite, self.settings.clone()).await?;
            if run.problem().is_none() {
                return Ok(Ok(run));
            }
            let mut report = run.execute(stop.asked.clone(), |_| ()).await;
            if let Some((problem, trouble)) = report.problem.as_mut().zip(trouble) {
                problem.message = format!("{trouble}; {}", problem.message);
                self.show_output().await;
            }
            Ok(Err(Box::new(report)))
        });
        prepared
            .await
            .unwrap_or_else(|| Ok(Err(Box::new(Report::not_begun(&target)))))
    }

    /// Says why the wait ended, if it was not for a card.
    async fn wait_for_card(&mut self) -> Option<String> {
        let wait = self.wait?;
        let limit = humantime::format_duration(wait);
        output::status(&format!("waiting up to {limit} for the agent's card"));
        let answered = timeout(wait, async {
            while !card_answers(&self.settings).await {
                if let Some(status) = self.failure() {
                    return Some(format!("the start command failed ({status})"));
                }
                sleep(POLL_GAP * 5).await;
            }
            None
        });
        answered
            .await
            .unwrap_or_else(|_| Some(format!("the agent was not ready within {limit} (--wait)")))
    }

    /// A command that ends well may have left a server behind, so only a bad end counts.
    fn failure(&mut self) -> Option<ExitStatus> {
        self.process
            .as_mut()?
            .ended()
            .filter(|status| !status.success())
    }

    /// If the agent died, shows the end of its output and says so.
    pub(super) async fn obituary(&mut self) -> Option<String> {
        let status = self.failure()?;
        self.show_output().await;
        Some(format!(
            "the agent ended during the run ({status}); the end of its output went to standard error"
        ))
    }

    async fn show_output(&mut self) {
        let Some(mut process) = self.process.take() else {
            return;
        };
        process.stop().await;
        let bytes = anstream::adapter::strip_bytes(self.tail.lock().make_contiguous()).into_vec();
        let text = mask_credentials(&self.settings, &String::from_utf8_lossy(&bytes));
        // The first line of a full buffer is cut, perhaps through a secret.
        let is_cut = self.tail.lock().len() == TAIL_BYTES;
        let lines: Vec<_> = text.lines().skip(is_cut.into()).collect();
        output::status(if lines.is_empty() {
            "the agent printed nothing"
        } else {
            "the end of the agent's output:"
        });
        for line in &lines[lines.len().saturating_sub(TAIL_LINES)..] {
            output::eprint(&format!("  | {}\n", printable(line)));
        }
    }

    /// Asks the agent and its children to stop, and kills those that do not.
    pub(super) async fn end(self) {
        if let Some(mut process) = self.process {
            process.stop().await;
        }
    }
}
