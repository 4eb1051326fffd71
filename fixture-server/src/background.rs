//! Work that stops when its owner drops it.

use tokio::{runtime::Handle, task::AbortHandle};

#[derive(Debug)]
pub(crate) struct Background(AbortHandle);

impl Background {
    pub(crate) fn spawn(runtime: &Handle, work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(runtime.spawn(work).abort_handle())
    }

    /// Whether this is the work that is running now.
    pub(crate) fn is_current(&self) -> bool {
        tokio::task::try_id() == Some(self.0.id())
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.is_finished()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.abort();
    }
}
