//! `--start`: an agent that lives as long as the run, and the end of its output if it fails.

use std::{collections::VecDeque, io, path::Path, process::ExitStatus, sync::Arc};

use parking_lot::Mutex;

use super::{
    output,
    process::{self, Process},
};
use crate::report::{printable, secrets::Secrets};

const TAIL_BYTES: usize = 16 << 10;
const TAIL_LINES: usize = 20;

/// The agent's processes. Dropping it kills them.
pub(super) struct StartedAgent {
    process: Process,
    /// The end of what they printed.
    tail: Arc<Mutex<VecDeque<u8>>>,
}

impl StartedAgent {
    pub(super) fn start(line: &str, folder: &Path) -> io::Result<Self> {
        let mut command = process::shell(line);
        command.current_dir(folder);
        let tail = Arc::<Mutex<VecDeque<u8>>>::default();
        let sink = Arc::clone(&tail);
        let process = Process::spawn(command, move |chunk| {
            let mut tail = sink.lock();
            tail.extend(chunk);
            let excess = tail.len().saturating_sub(TAIL_BYTES);
            tail.drain(..excess);
        })?;
        Ok(Self { process, tail })
    }

    /// A command that ends well may have left a server behind, so only a bad end counts.
    pub(super) fn failure(&mut self) -> Option<ExitStatus> {
        self.process.ended().filter(|status| !status.success())
    }

    pub(super) async fn stop(self) {
        self.process.stop().await;
    }

    /// Stops the agent, and shows the end of its output.
    pub(super) async fn stop_and_show_output(self, secrets: &Secrets) {
        self.process.stop().await;
        let tail = Vec::from(self.tail.lock().clone());
        let bytes = anstream::adapter::strip_bytes(&tail).into_vec();
        let text = secrets.mask(&String::from_utf8_lossy(&bytes));
        // The first line of a full buffer is cut, perhaps through a secret.
        let is_cut = tail.len() == TAIL_BYTES;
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
}
