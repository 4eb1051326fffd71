//! A whole run: discover, plan, play every case, and report.

mod mappings;
mod schedule;

use std::sync::Arc;

use tokio::{sync::OwnedSemaphorePermit, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{
    Binding, MessageEstimate, Scenario, Settings, SettingsError, Suite,
    http::Network,
    protocol::{card::Card, task::field},
    report::{
        AgentSummary, Report, Reporter, ScenarioRecord, ScenarioResult, Trouble, secrets::Secrets,
    },
    runner::{self, Session, discover::discover, plan::Case},
    suite::{Abort, Selection},
};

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
        mappings::check(&settings, &suite)?;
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
                "this run needs up to {needed} messages, and the limit is {limit}: \
                 raise --max-messages, or run less with --binding or --only"
            ))),
            _ => Ok(()),
        }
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
                runner::play(session, case, head_start, stop).await
            }
            _ => ScenarioRecord {
                abort: Some(Abort::interrupted()),
                ..ScenarioRecord::default()
            },
        };
        let interface = self
            .session
            .as_ref()
            .ok()
            .zip(case.interface)
            .map(|(session, index)| session.agent.interfaces[index].address.as_str());
        self.reporter().result(
            &case.scenario,
            case.binding,
            interface,
            &played,
            began.elapsed(),
        )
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
            ..Report::blank(&self.network.settings.target)
        }
    }
}
