//! Runs many cases at once, with shared calls. A result that the crowd or a passing failure could
//! explain is then confirmed by running its case alone.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::atomic::Ordering::Relaxed,
    time::Duration,
};

use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use tokio::{
    sync::{Mutex, RwLock, watch},
    time::{Instant, sleep, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{
    Session,
    attempt::{Attempt, Mismatch, Sharing, Symptom},
    head_start::HeadStarts,
    plan::Case,
    scenario::{Context, ScenarioRunner},
    setup::Setup,
    shared::{Member, SharedCalls},
};
use crate::{
    report::ScenarioRecord,
    suite::{Abort, Pace},
};

/// How long the other cases hold back for those that race with a task.
const QUIET: Duration = Duration::from_millis(500);
/// A task that ends sooner than this is not reached in a second try either.
const SHORTEST_RACE: Duration = Duration::from_millis(25);
/// How often a failure has to come again before a rule is blamed, if it could be a random one.
const CONFIRMATIONS: usize = 3;

pub(super) struct Scheduler<'s, F> {
    context: Context<'s>,
    cases: &'s [Case],
    /// Gets each case's index, its record and the time that it took.
    on_end: F,
    shares_calls: bool,
    unconfirmed: Vec<(usize, Attempt)>,
    confirmed: &'s mut Confirmed,
    /// The mismatches of cases that no other disturbed, by interface.
    undisturbed: HashSet<(Option<usize>, Mismatch)>,
}

/// What has been seen with nothing else to explain it, and so needs no case to run alone again.
#[derive(Default)]
pub(super) struct Confirmed {
    symptoms: HashSet<Symptom>,
    /// The same for one scenario alone, where another scenario may have been the cause.
    by_scenario: HashSet<(String, Symptom)>,
    /// The places in tasks at which a case that shared no call has a violation.
    places: HashSet<String>,
}

impl<'s, F: FnMut(usize, ScenarioRecord, Duration)> Scheduler<'s, F> {
    /// Canceling `stop` ends every case early.
    pub(super) async fn run(
        session: &'s Session,
        setups: &'s [Setup],
        cases: &'s [Case],
        stop: &'s CancellationToken,
        confirmed: &'s mut Confirmed,
        on_end: F,
    ) {
        let head_starts = &HeadStarts::default();
        let mut scheduler = Scheduler {
            context: Context {
                session,
                setups,
                head_starts,
                stop,
            },
            cases,
            on_end,
            shares_calls: false,
            unconfirmed: Vec::new(),
            confirmed,
            undisturbed: HashSet::new(),
        };
        stop.run_until_cancelled(scheduler.send_first_messages())
            .await;
        scheduler.shares_calls = session.shares_calls();
        let mut rounds = vec![scheduler.run_refusable_on_budget().await];
        while let Some(round) = rounds.pop() {
            scheduler.run_together(round).await;
            rounds.extend(scheduler.split_refused());
        }
        let lost = scheduler.take_lost_races();
        scheduler.run_together(lost).await;
        scheduler.confirm_all().await;
    }

    /// They come before all else, so that a busy agent cannot fail the messages that all rest on.
    async fn send_first_messages(&self) {
        let Context {
            session, setups, ..
        } = self.context;
        let needed = setups.iter().filter(|setup| {
            let mut cases = self
                .cases
                .iter()
                .filter(|case| case.interface == Some(setup.index));
            cases.any(|case| case.needs_first_message(session.settings()))
        });
        join_all(needed.map(async |setup| {
            if setup.preflight(session).await.outcome.is_ok() {
                setup.first_message(session).await;
            }
        }))
        .await;
    }

    /// Messages that should be refused are free on a correct agent, so under a budget they go
    /// first. One that is not refused costs, so they go one at a time and may take only a quarter
    /// of the budget. Gives the other cases.
    async fn run_refusable_on_budget(&mut self) -> Vec<usize> {
        let (session, all) = (self.context.session, 0..self.cases.len());
        let Some(budget) = session.settings().budget else {
            return all.collect();
        };
        let (refusable, others): (Vec<_>, _) =
            all.partition(|index| self.cases[*index].sends_refusable_message());
        let throttle = &session.network.throttle;
        let allowance = throttle.budget_spent() + budget.div_ceil(4);
        for index in refusable {
            if throttle.budget_spent() < allowance {
                self.run_together(vec![index]).await;
            } else {
                let record = ScenarioRecord {
                    abort: Some(Abort::over_budget(budget)),
                    ..Default::default()
                };
                (self.on_end)(index, record, Duration::ZERO);
            }
        }
        others
    }

    async fn run_together(&mut self, mut indexes: Vec<usize>) {
        let (context, cases) = (self.context, self.cases);
        let (session, jobs) = (context.session, context.session.settings().jobs());
        indexes.sort_by_cached_key(|index| cases[*index].pace(&session.suite));
        let sharing = if self.shares_calls { &indexes[..] } else { &[] };
        let shared = SharedCalls::new(sharing.iter().map(|&index| (index, &cases[index])));
        let (running, queue, racing) = (&watch::Sender::new(0), &Mutex::new(()), &RwLock::new(()));
        let quiet_until = Instant::now() + QUIET;
        let start = |index: usize| {
            let (case, member) = (&cases[index], shared.member(index));
            let races = case.pace(&session.suite) != Pace::Settled;
            let racer = if races { racing.try_read().ok() } else { None };
            async move {
                // The cases of a shared call wait for each other, so none may wait for its turn.
                let takes_turn = member.is_none() && case.skip.is_none();
                if takes_turn {
                    if !races {
                        drop(timeout_at(quiet_until, racing.write()).await);
                    }
                    let has_room =
                        |count: &usize| *count < jobs.min(session.network.checks_at_once());
                    let _first_in_line = queue.lock().await;
                    let _ = running.subscribe().wait_for(has_room).await;
                    running.send_modify(|count| *count += 1);
                }
                let attempt = attempt(context, case, member).await;
                running.send_modify(|count| *count -= usize::from(takes_turn));
                drop(racer);
                (index, attempt)
            }
        };
        let mut attempts: FuturesUnordered<_> = indexes.into_iter().map(start).collect();
        while let Some((index, attempt)) = attempts.next().await {
            let is_shared = attempt.sharing != Sharing::None;
            if !is_shared {
                self.confirmed.places.extend(attempt.places_in_tasks());
            }
            if attempt.sharing == Sharing::Shared
                && attempt.doubtful_symptoms(&session.suite).is_empty()
            {
                self.confirmed.symptoms.extend(attempt.symptoms());
            }
            if attempt.sharing >= Sharing::LostRace
                || !attempt.doubtful_symptoms(&session.suite).is_empty()
                || (is_shared && attempt.places_in_tasks().next().is_some())
            {
                self.unconfirmed.push((index, attempt));
            } else {
                self.note_undisturbed(index, &attempt);
                self.end(index, attempt);
            }
        }
    }

    fn note_undisturbed(&mut self, index: usize, attempt: &Attempt) {
        if attempt.sharing < Sharing::Disturbed {
            let (suite, interface) = (&self.context.session.suite, self.cases[index].interface);
            let violations = attempt.violations().iter();
            let mismatches = violations.filter_map(|it| attempt.mismatch(suite, it));
            self.undisturbed
                .extend(mismatches.map(|it| (interface, it)));
        }
    }

    /// Splits the scenarios of each refused message in two, to be tried apart: those whose part
    /// may be refused and the others, or else two halves.
    fn split_refused(&mut self) -> Vec<Vec<usize>> {
        let id = |index: usize| &self.cases[index].scenario.id;
        let mut refused: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (index, attempt) in &self.unconfirmed {
            if let Sharing::Refused { call, is_optional } = attempt.sharing {
                refused
                    .entry(call)
                    .or_default()
                    .insert((is_optional, id(*index)));
            }
        }
        let mut rounds = Vec::new();
        for scenarios in refused
            .into_values()
            .map(Vec::from_iter)
            .filter(|all| all.len() > 1)
        {
            let required = scenarios.partition_point(|(is_optional, _)| !is_optional);
            let is_mixed = (1..scenarios.len()).contains(&required);
            let halves = scenarios.split_at(if is_mixed {
                required
            } else {
                scenarios.len() / 2
            });
            for half in <[_; 2]>::from(halves) {
                let is_in_half = |(index, attempt): &mut (usize, Attempt)| {
                    attempt.was_refused()
                        && half.iter().any(|(_, scenario)| *scenario == id(*index))
                };
                rounds.push(
                    self.unconfirmed
                        .extract_if(.., is_in_half)
                        .map(|(index, _)| index)
                        .collect(),
                );
            }
        }
        rounds
    }

    /// The cases that may reach their task with fewer others on it.
    fn take_lost_races(&mut self) -> Vec<usize> {
        let mut answers = self.context.setups.iter().filter_map(Setup::first_answer);
        let can_win = answers.all(|answer| answer.took >= SHORTEST_RACE);
        let lost = self.unconfirmed.extract_if(.., |(_, attempt)| {
            can_win && attempt.sharing == Sharing::LostRace
        });
        lost.map(|(index, _)| index).collect()
    }

    async fn confirm_all(&mut self) {
        let mut unconfirmed = std::mem::take(&mut self.unconfirmed);
        // A scenario that is about a rule is the likeliest to show it alone.
        unconfirmed.sort_by_key(|(index, attempt)| {
            let rules = &self.cases[*index].scenario.rules;
            (
                !attempt
                    .violations()
                    .iter()
                    .any(|it| rules.contains(&it.rule)),
                *index,
            )
        });
        let mut traced = HashSet::new();
        for (index, mut attempt) in unconfirmed {
            // A violation that one scenario's fields cause belongs to that scenario alone.
            let was_shared = attempt.sharing != Sharing::None;
            if was_shared {
                let mut violations = std::mem::take(&mut attempt.record.violations);
                violations.retain(|it| {
                    attempt
                        .place_in_task(it)
                        .is_none_or(|place| !traced.contains(&place))
                });
                attempt.record.violations = violations;
            }
            let was_disturbed = attempt.sharing == Sharing::Disturbed;
            if was_disturbed {
                let (suite, interface) = (&self.context.session.suite, self.cases[index].interface);
                attempt.drop_mismatches(suite, |it| self.undisturbed.contains(&(interface, it)));
            }
            let attempt = self.confirm(index, attempt).await;
            self.note_undisturbed(index, &attempt);
            if was_shared {
                traced.extend(
                    attempt
                        .places_in_tasks()
                        .filter(|place| !self.confirmed.places.contains(place)),
                );
            }
            if was_disturbed {
                let id = self.cases[index].scenario.id.as_str();
                self.confirmed
                    .by_scenario
                    .extend(attempt.symptoms().map(|symptom| (id.to_owned(), symptom)));
            }
            self.end(index, attempt);
        }
    }

    /// Runs a case with nothing beside it, until its result is beyond doubt.
    async fn confirm(&self, index: usize, mut latest: Attempt) -> Attempt {
        let (context, case) = (self.context, &self.cases[index]);
        let session = context.session;
        // The scenario that has shown a mismatch may also be the one that caused it here.
        let is_own_to_confirm = |attempt: &Attempt, (rule, _): &Symptom| {
            let rule = rule.as_ref().and_then(|id| session.suite.rule(id));
            attempt.sharing == Sharing::Disturbed && rule.is_some_and(|rule| !rule.invariant)
        };
        let is_doubtful = |attempt: &Attempt| {
            let is_unexplained =
                |place| attempt.sharing != Sharing::None && !self.confirmed.places.contains(&place);
            attempt.was_refused()
                || attempt.places_in_tasks().any(is_unexplained)
                || attempt
                    .doubtful_symptoms(&session.suite)
                    .into_iter()
                    .any(|symptom| {
                        (!self.confirmed.symptoms.contains(&symptom)
                            || is_own_to_confirm(attempt, &symptom))
                            && !self
                                .confirmed
                                .by_scenario
                                .contains(&(case.scenario.id.clone(), symptom))
                    })
        };
        let (mut tries, had_failed) = (0, latest.sharing == Sharing::None && is_doubtful(&latest));
        while is_doubtful(&latest) && !context.stop.is_cancelled() {
            let may_be_random = latest.has_failed_message()
                || latest.blames_a_message()
                || session.is_flaky.load(Relaxed);
            if tries == CONFIRMATIONS || (tries > 0 && !may_be_random) {
                return self.apply_control(case, latest).await;
            }
            // A task of an earlier case may still keep the agent busy.
            if tries > 0 && latest.has_failed_message() {
                let answers = context.setups.iter().filter_map(Setup::first_answer);
                context
                    .stop
                    .run_until_cancelled(sleep(answers.map(|it| it.took).min().unwrap_or_default()))
                    .await;
            }
            latest = attempt(context, case, None).await;
            tries += 1;
        }
        // A failure that has gone by itself may come back in any other case.
        session
            .is_flaky
            .fetch_or(had_failed && latest.symptoms().next().is_none(), Relaxed);
        latest
    }

    /// A rule is blamed for a failed message only if a plain message works.
    async fn apply_control(&self, case: &Case, mut attempt: Attempt) -> Attempt {
        let Context {
            session,
            setups,
            stop,
            ..
        } = self.context;
        let setup = setups
            .iter()
            .find(|setup| Some(setup.index) == case.interface);
        if let (Some(setup), true) = (setup, attempt.blames_a_message())
            && let Some(Err(abort)) = stop
                .run_until_cancelled(setup.control_message(session))
                .await
        {
            (attempt.record.violations, attempt.record.abort) = (Default::default(), Some(abort));
        }
        attempt
    }

    fn end(&mut self, index: usize, attempt: Attempt) {
        self.confirmed.symptoms.extend(attempt.symptoms());
        (self.on_end)(index, attempt.record, attempt.took);
    }
}

async fn attempt(context: Context<'_>, case: &Case, member: Option<Member<'_>>) -> Attempt {
    if context.session.network.is_short_of_memory() {
        context.setups.iter().for_each(Setup::forget_shared_tasks);
    }
    let began = Instant::now();
    // Boxed here, a case's state takes memory only while it runs.
    let attempt = Box::pin(ScenarioRunner::run(context, case, member)).await;
    Attempt {
        took: began.elapsed(),
        ..attempt
    }
}
