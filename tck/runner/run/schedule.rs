//! Playing all the cases at once, in an order that lets the races among them be won.

use std::sync::Arc;

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Run;
use crate::{
    protocol::host,
    report::{Report, ScenarioResult},
    suite::Pace,
};

const LOCAL_JOBS: usize = 48;
const REMOTE_JOBS: usize = 8;
const MOST_JOBS: usize = 1 << 16;
/// At most this many scenarios race with a task at once, so that the agent answers them quickly.
const RACERS: u32 = 4;

impl Run {
    /// Plays every scenario on every binding.
    pub async fn execute(&self) -> Report {
        self.execute_until(&CancellationToken::new(), |_| ()).await
    }

    /// Canceling `stop` ends the run early, with a partial report.
    pub(crate) async fn execute_until(
        &self,
        stop: &CancellationToken,
        on_result: impl Fn(&ScenarioResult),
    ) -> Report {
        let slots = &Semaphore::new(self.jobs());
        let racers = &Arc::new(Semaphore::new(RACERS as usize));
        let paces = self.cases.iter().map(|case| case.pace(&self.suite));
        let mut order: Vec<(usize, Pace)> = paces.enumerate().collect();
        order.sort_by_key(|(_, pace)| *pace);
        let start = async |(index, pace): (usize, Pace)| {
            // The others wait at this gate until the last racer has had its start.
            let races = pace != Pace::Settled;
            let gate = racers
                .clone()
                .acquire_many_owned(if races { 1 } else { RACERS });
            let head_start = gate.await.ok().filter(|_| races);
            let _slot = slots.acquire().await;
            // Boxed here, a case's state takes memory only while it plays.
            let play = Box::pin(self.play_case(&self.cases[index], head_start, stop));
            (index, play.await)
        };
        let mut playing: FuturesUnordered<_> = order.into_iter().map(start).collect();
        let mut results = vec![None; self.cases.len()];
        while let Some((index, result)) = playing.next().await {
            on_result(&result);
            results[index] = Some(result);
        }
        self.finish().await;
        self.report(results.into_iter().flatten().collect(), stop.is_cancelled())
    }

    /// How many scenarios play at once.
    pub(crate) fn jobs(&self) -> usize {
        let settings = &self.network.settings;
        let usual = if host::is_local(&settings.target) {
            LOCAL_JOBS
        } else {
            REMOTE_JOBS
        };
        settings.jobs.unwrap_or(usual).clamp(1, MOST_JOBS)
    }
}
