//! A child process that is stopped together with its own children.

use std::{
    io::{self, Read},
    process::{Command, ExitStatus, Output, Stdio},
    thread,
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Child,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

pub(super) use self::system::{program, shell};

/// How long a process has to stop by itself.
const GRACE: Duration = Duration::from_secs(5);

/// Dropping it kills the process and its children.
pub(super) struct Process {
    child: Child,
    /// It names the children too, also once the process itself has ended.
    id: u32,
    output_closed: CancellationToken,
}

impl Process {
    /// Both of its outputs go to `sink`, and it gets no input.
    pub(super) fn spawn(
        command: Command,
        mut sink: impl FnMut(&[u8]) + Send + 'static,
    ) -> io::Result<Self> {
        let (mut pipe, writer) = io::pipe()?;
        let process = Self::start(command, writer.try_clone()?.into(), writer.into())?;
        let closed = process.output_closed.clone();
        thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                sink(&chunk[..length]);
            }
            closed.cancel();
        });
        Ok(process)
    }

    /// Runs it to its end, with no input. More than `most` bytes on either output is an error.
    pub(super) async fn output(command: Command, most: u64) -> io::Result<Output> {
        let mut process = Self::start(command, Stdio::piped(), Stdio::piped())?;
        let (stdout, stderr) = (process.child.stdout.take(), process.child.stderr.take());
        let (stdout, stderr, status) = tokio::try_join!(
            read_all(stdout, most),
            read_all(stderr, most),
            process.wait()
        )?;
        Ok(Output {
            status,
            stdout,
            stderr,
        })
    }

    fn start(command: Command, stdout: Stdio, stderr: Stdio) -> io::Result<Self> {
        let mut command = tokio::process::Command::from(command);
        // In a group of its own, one signal reaches its children too, and Ctrl-C does not stop it
        // before the kit has tidied up.
        #[cfg(unix)]
        command.process_group(0);
        let child = command
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr)
            .spawn()?;
        Ok(Self {
            id: child.id().expect("nothing has waited for it yet"),
            child,
            output_closed: CancellationToken::new(),
        })
    }

    /// How the process itself ended, if it has.
    pub(super) fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok()?
    }

    /// Waits for the process itself.
    pub(super) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Asks all of them to stop, waits a while for their output to close, and kills the rest.
    pub(super) async fn stop(mut self) {
        system::signal_all(self.id, false);
        let gone = async { tokio::join!(self.child.wait(), self.output_closed.cancelled()) };
        let _ = timeout(GRACE, gone).await;
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe
        && pipe.take(most + 1).read_to_end(&mut bytes).await? as u64 > most
    {
        return Err(io::Error::other(format!("it printed over {most} bytes")));
    }
    Ok(bytes)
}

impl Drop for Process {
    fn drop(&mut self) {
        system::signal_all(self.id, true);
    }
}

#[cfg(unix)]
mod system {
    use std::ffi::OsStr;

    use rustix::process::{Pid, Signal, kill_process_group};

    use super::Command;

    pub(crate) fn program(name: &OsStr) -> Command {
        Command::new(name)
    }

    pub(crate) fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    pub(super) fn signal_all(leader: u32, force: bool) {
        let signal = if force { Signal::KILL } else { Signal::TERM };
        if let Some(group) = Pid::from_raw(leader.cast_signed()) {
            let _ = kill_process_group(group, signal);
        }
    }
}

#[cfg(windows)]
mod system {
    use std::{ffi::OsStr, os::windows::process::CommandExt};

    use super::Command;

    /// `Command` tries only `.exe`, and programs such as `npm` are `.cmd` files.
    pub fn program(name: &OsStr) -> Command {
        Command::new(which::which(name).unwrap_or_else(|_| name.into()))
    }

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.arg("/C").raw_arg(line);
        command
    }

    /// A console program has no gentler way to be told.
    pub fn signal_all(leader: u32, _force: bool) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &leader.to_string()])
            .output();
    }
}
