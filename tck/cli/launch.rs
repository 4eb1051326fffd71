//! `--start` and `--wait`: an agent that lives as long as the run.

use std::{collections::VecDeque, path::Path, process::ExitStatus, sync::Arc, time::Duration};

use a2a_tck::{
    Run, Settings, Suite, card_answers,
    report::{Report, Trouble, mask_credentials, printable},
};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use crate::{
    Failure,
    options::AgentOptions,
    output,
    process::{self, POLL_GAP, Process},
    signals::Stop,
};

const DEFAULT_WAIT: Duration = Duration::from_secs(60);
const TAIL_BYTES: usize = 16 << 10;
const TAIL_LINES: usize = 20;

/// The agent's processes, if the kit started them. Dropping it kills them.
pub struct Launch {
    process: Option<Process>,
    /// The end of what they printed.
    tail: Arc<Mutex<VecDeque<u8>>>,
    wait: Option<Duration>,
    settings: Settings,
}

impl Launch {
    /// Runs the start command, if there is one.
    pub async fn begin(options: &AgentOptions, settings: &Settings) -> Result<Self, Failure> {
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
                fix: stop it, or leave out --start".into());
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
    pub async fn prepare(
        &mut self,
        suite: Arc<Suite>,
        stop: &Stop,
    ) -> Result<Result<Run, Box<Report>>, Failure> {
        let settings = &self.settings.clone();
        let not_begun = |problem| Ok(Err(Box::new(Report::not_begun(&settings.target, problem))));
        let prepared = stop.asked.run_until_cancelled(async {
            if let Err(trouble) = self.ready(settings).await {
                return not_begun(Some(trouble));
            }
            let run = Run::prepare(suite, settings.clone()).await?;
            if run.report(Vec::new(), false).problem.is_some() {
                return Ok(Err(Box::new(run.execute(stop.asked.clone(), |_| ()).await)));
            }
            Ok(Ok(run))
        });
        prepared.await.unwrap_or_else(|| not_begun(None))
    }

    /// Waits for the card. Without a start command, running out of time is left for the run to explain.
    async fn ready(&mut self, settings: &Settings) -> Result<(), Trouble> {
        let Some(wait) = self.wait else { return Ok(()) };
        let limit = humantime::format_duration(wait);
        output::status(&format!("waiting up to {limit} for the agent's card"));
        let answered = timeout(wait, async {
            while !card_answers(settings).await {
                if let Some(status) = self.failure() {
                    return Err(format!(
                        "the start command ended ({status}) before the agent served its card"
                    ));
                }
                sleep(POLL_GAP * 5).await;
            }
            Ok(())
        });
        let message = match answered.await {
            Ok(Err(message)) => message,
            Err(_) if self.process.is_some() => {
                format!("the agent served no card at the target within {limit} of its start")
            }
            _ => return Ok(()),
        };
        self.show_output().await;
        let fix = "Read the agent's output, which went to standard error. Check the command, the target's port and --wait.";
        Err(Trouble {
            message,
            fix: fix.to_owned(),
        })
    }

    /// A command that ends well may have left a server behind, so only a bad end counts.
    fn failure(&mut self) -> Option<ExitStatus> {
        self.process
            .as_mut()?
            .ended()
            .filter(|status| !status.success())
    }

    /// If the agent died, shows the end of its output and says so.
    pub async fn obituary(&mut self) -> Option<String> {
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
    pub async fn end(self) {
        if let Some(mut process) = self.process {
            process.stop().await;
        }
    }
}
