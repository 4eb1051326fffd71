//! Runs many cases at once, in an order that lets the races among them be won.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{
    sync::{Semaphore, watch},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

use super::{Session, plan::Case, scenario::ScenarioRunner, setup::Setup};
use crate::{report::ScenarioRecord, suite::Pace};

/// At most this many scenarios race with a task at once, so that the agent answers them quickly.
const RACERS: u32 = 4;

pub(super) struct Scheduler<'s> {
    pub session: &'s Session,
    pub setups: &'s [Setup],
    /// Canceling it ends every case early.
    pub stop: &'s CancellationToken,
}

impl Scheduler<'_> {
    /// Calls `on_end` with each case's index, its record and the time that it took.
    pub(super) async fn run(
        &self,
        cases: &[Case],
        mut on_end: impl FnMut(usize, ScenarioRecord, Duration),
    ) {
        let slots = &Semaphore::new(self.session.settings().jobs());
        let admitted = &watch::Sender::new(0);
        let racers = &Arc::new(Semaphore::new(RACERS as usize));
        let paces = cases.iter().map(|case| case.pace(&self.session.suite));
        let mut order: Vec<(usize, Pace)> = paces.enumerate().collect();
        order.sort_by_key(|(_, pace)| *pace);
        let start = async |(index, pace): (usize, Pace)| {
            // The others wait here until the last racer has had its start.
            let races = pace != Pace::Settled;
            let permits = racers
                .clone()
                .acquire_many_owned(if races { 1 } else { RACERS });
            let head_start = permits.await.ok().filter(|_| races);
            let _slot = slots.acquire().await;
            let began = Instant::now();
            self.wait_for_room(&cases[index], admitted).await;
            let run = ScenarioRunner::run(
                self.session,
                self.setups,
                &cases[index],
                head_start,
                self.stop,
            );
            // Boxed here, a case's state takes memory only while it runs.
            let record = Box::pin(run).await;
            admitted.send_modify(|count| *count -= 1);
            (index, record, began.elapsed())
        };
        let mut running: FuturesUnordered<_> = order.into_iter().map(start).collect();
        while let Some((index, record, took)) = running.next().await {
            on_end(index, record, took);
        }
    }

    /// Fewer cases run at once if replies are large. The answer to the interface's first message
    /// shows that before all of them have sent their own.
    async fn wait_for_room(&self, case: &Case, admitted: &watch::Sender<usize>) {
        let session = self.session;
        let setup = (self.setups.iter()).find(|setup| Some(setup.index) == case.interface);
        let wait = async {
            if let Some(setup) = setup
                && case.needs_first_message()
                && setup.preflight(session).await.outcome.is_ok()
            {
                setup.first_message(session).await;
            }
            let has_room = |count: &usize| *count < session.network.checks_at_once();
            let _ = admitted.subscribe().wait_for(has_room).await;
        };
        self.stop.run_until_cancelled(Box::pin(wait)).await;
        admitted.send_modify(|count| *count += 1);
        if session.network.is_short_of_memory() {
            self.setups.iter().for_each(Setup::forget_shared_tasks);
        }
    }
}
