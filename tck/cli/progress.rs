//! Progress on standard error: a bar on a terminal, and a plain line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

use super::output;

const LINE_GAP: Duration = Duration::from_secs(10);

/// It clears itself when dropped.
pub(super) struct Progress {
    bar: ProgressBar,
    total: usize,
    /// What is counted, in the plural.
    unit: &'static str,
    counts: Mutex<Counts>,
}

struct Counts {
    done: usize,
    failed: usize,
    last_line: Instant,
}

impl Progress {
    pub(super) fn new(total: usize, unit: &'static str) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {bar:30.cyan/dim} {msg}  {elapsed:.dim}");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.expect("the template is valid").progress_chars("━╸─"))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        let counts = Counts {
            done: 0,
            failed: 0,
            last_line: Instant::now(),
        };
        Self {
            bar,
            total,
            unit,
            counts: Mutex::new(counts),
        }
    }

    pub(super) fn advance(&self, has_failed: bool) {
        let mut counts = self.counts.lock();
        counts.done += 1;
        counts.failed += usize::from(has_failed);
        let line = format!(
            "{} of {} {} done, {} failed",
            counts.done, self.total, self.unit, counts.failed
        );
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
            self.bar.inc(1);
        } else if counts.last_line.elapsed() >= LINE_GAP {
            counts.last_line = Instant::now();
            output::status(&line);
        }
    }
}
