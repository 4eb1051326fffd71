//! A child process that is stopped together with its own children.

use std::{
    io::{self, Read},
    process::{Child, Command, ExitStatus, Stdio},
    thread::{self, JoinHandle},
    time::Duration,
};

use tokio::time::{sleep, timeout};

pub(super) use self::system::shell;

/// How often to look whether a process has ended, or begun to serve.
pub(super) const POLL_GAP: Duration = Duration::from_millis(10);
/// How long a process has to stop by itself.
const GRACE: Duration = Duration::from_secs(5);

/// Dropping it kills the process and its children.
pub(super) struct Process {
    child: Child,
    reader: JoinHandle<()>,
}

impl Process {
    /// Both of its outputs go to `sink`, and it gets no input.
    pub(super) fn spawn(
        mut command: Command,
        mut sink: impl FnMut(&[u8]) + Send + 'static,
    ) -> io::Result<Self> {
        let (mut pipe, writer) = io::pipe()?;
        // In a group of its own, one signal reaches its children too, and Ctrl-C does not stop it
        // before the kit has tidied up.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let reader = thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                sink(&chunk[..length]);
            }
        });
        Ok(Self { child, reader })
    }

    /// How the process itself ended, if it has.
    pub(super) fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok()?
    }

    /// Asks all of them to stop, and waits a while for their output to close.
    pub(super) async fn stop(&mut self) {
        system::signal_all(&self.child, false);
        let gone = async {
            while !(self.reader.is_finished() && self.ended().is_some()) {
                sleep(POLL_GAP).await;
            }
        };
        let _ = timeout(GRACE, gone).await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        system::signal_all(&self.child, true);
        let _ = self.child.wait();
    }
}

#[cfg(unix)]
mod system {
    use rustix::process::{Pid, Signal, kill_process_group};

    use super::{Child, Command};

    pub(crate) fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    pub(super) fn signal_all(leader: &Child, force: bool) {
        let _ = kill_process_group(
            Pid::from_child(leader),
            if force { Signal::KILL } else { Signal::TERM },
        );
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::process::CommandExt;

    use super::{Child, Command};

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.arg("/C").raw_arg(line);
        command
    }

    /// A console program has no gentler way to be told.
    pub fn signal_all(leader: &Child, _force: bool) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &leader.id().to_string()])
            .output();
    }
}
