//! A whole run: discover, plan, play every case, and report.

mod evidence;
mod result;

use std::sync::Arc;

use a2a_tck_schemas::yaml::suggestion;
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

pub(crate) use self::result::Reporter;
use crate::{
    Binding, MessageEstimate, Scenario, Settings, SettingsError, Suite,
    card::Card,
    discover::discover,
    drive::{self, Played, Session},
    halt::Halt,
    host,
    net::Network,
    plan::{Case, Selection},
    report::{AgentSummary, FORMAT_VERSION, Report, ScenarioResult, Trouble},
    secrets::Secrets,
    suite::Pace,
    task::field,
};

const LOCAL_JOBS: usize = 48;
const REMOTE_JOBS: usize = 8;
/// At most this many scenarios race with a task at once, so that the agent answers them quickly.
const RACERS: u32 = 4;

/// A suite, planned for one agent.
pub struct Run {
    suite: Arc<Suite>,
    network: Arc<Network>,
    pub(crate) selection: Selection,
    pub(crate) secrets: Secrets,
    /// Or why the target is no agent that can be judged.
    pub(crate) session: Result<Session, Trouble>,
    pub(crate) cases: Vec<Case>,
}

impl Run {
    /// Fetches the card and plans the run. A target that cannot be judged is no error here: it
    /// gives a report with a `problem`.
    pub async fn prepare(suite: Arc<Suite>, settings: Settings) -> Result<Self, SettingsError> {
        let selection = Selection::new(&settings, &suite)?;
        check_mappings(&settings, &suite)?;
        let secrets = Secrets::new(&settings);
        let network = Arc::new(Network::new(settings));
        let session = match discover(&network).await? {
            Ok(agent) => Ok(Session::new(suite.clone(), network.clone(), agent)?),
            Err(trouble) => Err(trouble),
        };
        let chosen = suite
            .scenarios()
            .iter()
            .filter(|it| selection.runs(it, &suite));
        let cases = session
            .as_ref()
            .map(|session| session.planner().cases(chosen))
            .unwrap_or_default();
        Ok(Self {
            suite,
            network,
            selection,
            secrets,
            session,
            cases,
        })
    }

    /// Each scenario and the binding that it will run on, in the order of the report.
    pub(crate) fn cases(&self) -> impl Iterator<Item = (&Scenario, Binding)> {
        self.cases
            .iter()
            .map(|case| (&*case.scenario, case.binding))
    }

    /// The agent's card, as it arrived.
    pub(crate) fn card(&self) -> Option<&Card> {
        self.session
            .as_ref()
            .ok()
            .map(|session| &session.agent.card)
    }

    /// How many messages the run would send at most.
    pub fn message_estimate(&self) -> MessageEstimate {
        self.session
            .as_ref()
            .map(|session| session.planner().estimate(&self.cases))
            .unwrap_or_default()
    }

    /// Refuses a plan that needs more messages than the limit allows.
    pub(crate) fn check_budget(&self) -> Result<(), SettingsError> {
        let needed = self.message_estimate().ordinary;
        match self.session.as_ref().ok().and_then(Session::message_limit) {
            Some(limit) if needed > limit => Err(SettingsError(format!(
                "this run needs up to {needed} messages, and the limit is {limit}: raise --max-messages, or run less with --binding or --only"
            ))),
            _ => Ok(()),
        }
    }

    /// Plays every case. Canceling `stop` ends the run early, with a partial report.
    pub async fn execute(
        &self,
        stop: CancellationToken,
        on_result: impl Fn(&ScenarioResult),
    ) -> Report {
        let (slots, racers) = (
            Semaphore::new(self.jobs()),
            Arc::new(Semaphore::new(RACERS as usize)),
        );
        let pace = |case: &Case| case.pace(&self.suite);
        let mut order: Vec<(usize, Pace)> = self.cases.iter().map(pace).enumerate().collect();
        order.sort_by_key(|(_, pace)| *pace);
        let (slots, racers, stop) = (&slots, &racers, &stop);
        let start = async |(index, pace): (usize, Pace)| {
            // The others wait at this gate until the last racer has had its start.
            let races = pace != Pace::Settled;
            let gate = racers
                .clone()
                .acquire_many_owned(if races { 1 } else { RACERS })
                .await;
            let head_start = gate.ok().filter(|_| races);
            let _slot = slots.acquire().await;
            // Boxed here, a case's state takes memory only while it plays.
            (
                index,
                Box::pin(self.play_case(&self.cases[index], head_start, stop)).await,
            )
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
        settings
            .jobs
            .unwrap_or(if host::is_local(&settings.target) {
                LOCAL_JOBS
            } else {
                REMOTE_JOBS
            })
            .clamp(1, 1 << 16)
    }

    /// Plays one of [`Run::cases`] alone. Call [`Run::finish`] after the last.
    pub(crate) async fn play(&self, index: usize) -> ScenarioResult {
        self.play_case(&self.cases[index], None, &CancellationToken::new())
            .await
    }

    /// Cancels the shared tasks that are still open.
    pub(crate) async fn finish(&self) {
        if let Ok(session) = &self.session {
            session.cancel_open_tasks(|_| true).await;
        }
    }

    pub(crate) async fn play_case(
        &self,
        case: &Case,
        head_start: Option<OwnedSemaphorePermit>,
        stop: &CancellationToken,
    ) -> ScenarioResult {
        let began = Instant::now();
        let played = match &self.session {
            Ok(session) if !stop.is_cancelled() => {
                drive::play(session, case, head_start, stop).await
            }
            _ => Played {
                halt: Some(Halt::interrupted()),
                ..Played::default()
            },
        };
        let interface = self
            .session
            .as_ref()
            .ok()
            .zip(case.interface)
            .map(|(session, index)| session.agent.interfaces[index].address.as_str());
        self.reporter()
            .result(case, interface, &played, began.elapsed())
    }

    pub(crate) fn reporter(&self) -> Reporter<'_> {
        Reporter {
            suite: &self.suite,
            selection: &self.selection,
            secrets: &self.secrets,
            trace: self.network.settings.trace,
        }
    }

    /// Why the target cannot be judged, fit to show.
    pub(crate) fn problem(&self) -> Option<Trouble> {
        let trouble = self
            .session
            .as_ref()
            .map_or_else(Some, |it| it.agent.problem.as_ref())?;
        Some(self.shown_trouble(trouble))
    }

    pub(crate) fn shown_trouble(&self, Trouble { message, fix }: &Trouble) -> Trouble {
        Trouble::new(self.shown(message), self.shown(fix))
    }

    /// Outside text, masked and of a readable length.
    pub(crate) fn shown(&self, text: &str) -> String {
        const LONGEST: usize = 600;
        self.secrets.mask_and_cut(text, LONGEST)
    }

    /// The report of a run that gave these results.
    pub(crate) fn report(&self, results: Vec<ScenarioResult>, interrupted: bool) -> Report {
        let shown = |text: &str| self.shown(text);
        let session = self.session.as_ref().ok();
        let from_card =
            |session: &Session, name| shown(field(&session.agent.card.0, name).unwrap_or_default());
        Report {
            format_version: FORMAT_VERSION,
            kit_version: env!("CARGO_PKG_VERSION").to_owned(),
            target: shown(self.network.settings.target.as_str()),
            agent: session.map(|it| AgentSummary {
                name: from_card(it, "name"),
                version: from_card(it, "version"),
                convention: it.convention_name(),
            }),
            problem: self.problem(),
            notes: session
                .iter()
                .flat_map(|it| &it.agent.notes)
                .map(|note| shown(note))
                .collect(),
            interrupted,
            messages_sent: session.map_or(0, Session::messages_sent),
            duration_ms: self.network.now().as_millis() as u64,
            results,
        }
    }
}

fn check_mappings(settings: &Settings, suite: &Suite) -> Result<(), SettingsError> {
    let names = || suite.behaviours().iter().map(|it| it.name.as_str());
    for (name, mapping) in &settings.mappings {
        if !names().any(|it| it == name) {
            return Err(SettingsError(format!(
                "`{name}` is no behaviour; {}",
                suggestion(name, names())
            )));
        }
        for message in std::iter::successors(Some(mapping), |it| it.follow_up.as_deref()) {
            if message.text.is_none() && message.parts.is_empty() {
                return Err(SettingsError(format!(
                    "the mapping for `{name}` has a message with neither `text` nor `parts`"
                )));
            }
            let model = a2a_tck_schemas::descriptor::message("Part").expect("it is in the model");
            let mut flaws = message.parts.iter().flat_map(|part| {
                crate::judge::schema::violations(Binding::Rest, &model, part, "part")
            });
            if let Some(flaw) = flaws.next() {
                return Err(SettingsError(format!(
                    "the mapping for `{name}` has at {}: {}, where {} belongs",
                    flaw.path, flaw.actual, flaw.expected
                )));
            }
        }
    }
    Ok(())
}
