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
        let mut signals = Signals::new()?;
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
    fn new() -> io::Result<Self> {
        use std::io::IsTerminal;

        use tokio::signal::unix::{SignalKind, signal};

        // Listening for a hang-up would undo `nohup`, which takes the terminal away.
        let hang_up = io::stderr().is_terminal().then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()]
            .into_iter()
            .chain(hang_up);
        kinds.map(signal).collect::<io::Result<_>>().map(Self)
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
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
