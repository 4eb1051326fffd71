//! A limit on the work that a script does without a pause. No other call to its agent is served
//! meanwhile, so a script that never paused would hang the fixture.

use std::cell::Cell;

use a2a_tck_schemas::ErrorKind;

use crate::{failure::Failure, limits};

/// The work done so far, in bytes made or searched. A template instruction counts as 64.
#[derive(Default)]
pub(crate) struct Budget(Cell<usize>);

impl Budget {
    /// Counts work, and fails if it is past the limit.
    pub(crate) fn spend(&self, bytes: usize) -> Result<(), Failure> {
        self.add(bytes);
        self.check()
    }

    pub(crate) fn check(&self) -> Result<(), Failure> {
        if self.0.get() <= limits::SCRIPT_WORK {
            return Ok(());
        }
        let message = format_args!(
            "the script is past the limit on work without a pause: {} MiB made or searched, \
             or {} template instructions",
            limits::SCRIPT_WORK >> 20,
            limits::TEMPLATE_INSTRUCTIONS,
        );
        Err(Failure::new(ErrorKind::Internal, message))
    }

    /// Counts work that cannot be stopped. The next check fails for it.
    pub(crate) fn add(&self, bytes: usize) {
        self.0.set(self.0.get().saturating_add(bytes));
    }
}
