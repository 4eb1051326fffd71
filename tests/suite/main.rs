//! The suite checks itself: it passes the correct fixture and every legal variant of it, and finds
//! every fault. `docs/faults.md` explains the parts.

mod coverage;
mod faults;
#[cfg(unix)]
mod proxy;
mod quirks;
mod replay;
mod self_check;
mod subject;

use std::process::ExitCode;

use libtest_mimic::Arguments;

/// Trials spend most of their time waiting on tasks, so more run at once than there are cores.
const TRIALS_PER_CORE: usize = 4;

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    arguments
        .test_threads
        .get_or_insert(cores * TRIALS_PER_CORE);
    let parts = [
        faults::trials,
        quirks::trials,
        #[cfg(unix)]
        proxy::trials,
        self_check::trials,
        coverage::trials,
    ];
    let trials = parts.iter().flat_map(|trials| trials()).collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}
