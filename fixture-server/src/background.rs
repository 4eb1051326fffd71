//! Work that stops when its owner lets go of it.

use tokio::{runtime::Handle, task::AbortHandle};

#[derive(Debug)]
pub(crate) struct Background(Option<AbortHandle>);

impl Background {
    pub(crate) fn spawn(runtime: &Handle, work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(Some(runtime.spawn(work).abort_handle()))
    }

    /// Whether this is the work that is running now.
    pub(crate) fn is_current(&self) -> bool {
        tokio::task::try_id() == self.0.as_ref().map(AbortHandle::id)
    }

    /// Lets the work run to its own end.
    pub(crate) fn detach(mut self) {
        self.0 = None;
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortHandle::abort);
    }
}
