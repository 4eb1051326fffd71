//! Ctrl-C and its relatives.

use std::io;

use tokio_util::sync::CancellationToken;

/// The first request to stop asks for an orderly end, and the second for an end at once.
#[derive(Clone, Default)]
pub(super) struct Stop {
    pub asked: CancellationToken,
    pub forced: CancellationToken,
}

impl Stop {
    /// Takes over the signals from now on. It needs a runtime.
    pub(super) fn on_signals() -> io::Result<Self> {
        Self::on(false)
    }

    /// Also takes over the loss of the terminal, for a command that has to clean up.
    pub(super) fn on_signals_or_hang_up() -> io::Result<Self> {
        Self::on(true)
    }

    fn on(hang_up: bool) -> io::Result<Self> {
        let mut signals = Signals::new(hang_up)?;
        let stop = Self::default();
        let tokens = [stop.asked.clone(), stop.forced.clone()];
        tokio::spawn(async move {
            for token in tokens {
                signals.next().await;
                token.cancel();
            }
        });
        Ok(stop)
    }
}

#[cfg(unix)]
struct Signals(Vec<tokio::signal::unix::Signal>);

#[cfg(unix)]
impl Signals {
    fn new(hang_up: bool) -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
        if hang_up && !Self::ignores_hang_up() {
            kinds.push(SignalKind::hangup());
        }
        let signals: io::Result<_> = kinds.into_iter().map(signal).collect();
        signals.map(Self)
    }

    /// Listening for a hang-up would undo `nohup`. Safe Rust cannot read how a signal is handled,
    /// but a child inherits that it is ignored, and then survives it.
    fn ignores_hang_up() -> bool {
        let status = std::process::Command::new("/bin/sh")
            .args(["-c", "kill -HUP $$"])
            .status();
        status.is_ok_and(|status| status.success())
    }

    async fn next(&mut self) {
        futures_util::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv())))
            .await;
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new(_hang_up: bool) -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
