//! A whole run: discover, plan, run every case, and report.

mod passes;

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::passes::Passes;
use super::{
    Session,
    discover::discover,
    mappings,
    plan::Case,
    scheduler::{Confirmed, Scheduler},
    setup::Setup,
};
use crate::{
    Caller, MessageEstimate, Settings, SettingsError, Suite,
    http::Network,
    protocol::{
        json::items,
        task::{self, FAILED, field},
    },
    report::{
        AgentSummary, Evidence, Policy, Report, Reporter, ScenarioRecord, ScenarioResult, Trouble,
        evidence, secrets::Secrets,
    },
    suite::Selection,
};

const UNSUCCESSFUL: [&str; 3] = [FAILED, "TASK_STATE_REJECTED", "TASK_STATE_AUTH_REQUIRED"];

/// A suite, planned for one agent.
pub struct Run {
    suite: Arc<Suite>,
    network: Arc<Network>,
    pub(crate) selection: Selection,
    pub(crate) secrets: Secrets,
    /// Or why the target is no agent that can be judged.
    pub(crate) session: Result<Session, Trouble>,
    pub(crate) cases: Vec<Case>,
    setups: Vec<Setup>,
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
        let endpoints = session
            .iter()
            .flat_map(|session| &session.endpoints)
            .enumerate();
        let setups = endpoints
            .filter_map(|(index, endpoint)| Some(Setup::new(index, endpoint.clone().ok()?)));
        Ok(Self {
            setups: setups.collect(),
            suite,
            network,
            selection,
            secrets,
            session,
            cases,
        })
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
        match self.network.settings.message_limit() {
            Some(limit) if needed > limit => Err(SettingsError(format!(
                "this run needs up to {needed} messages, and the limit is {limit}: \
                 raise --max-messages, or run less with --binding or --only"
            ))),
            _ => Ok(()),
        }
    }

    /// Runs every scenario on every binding.
    pub async fn execute(&self) -> Report {
        let stop = CancellationToken::new();
        self.execute_until(&stop, &Policy::default(), |_| ()).await
    }

    /// Canceling `stop` ends the run early, with a partial report.
    pub(crate) async fn execute_until(
        &self,
        stop: &CancellationToken,
        policy: &Policy,
        on_result: impl Fn(&ScenarioResult),
    ) -> Report {
        let (results, repeats) = Passes::new(self, &self.cases, stop)
            .judge(policy, on_result)
            .await;
        self.finish().await;
        Report {
            repeats,
            ..self.report(results, stop.is_cancelled())
        }
    }

    /// Runs one case alone. Call [`Run::finish`] after the last.
    pub(crate) async fn run_case(
        &self,
        case: &Case,
        stop: &CancellationToken,
        policy: &Policy,
    ) -> ScenarioResult {
        let passes = Passes::new(self, std::slice::from_ref(case), stop);
        let (mut results, _) = passes.judge(policy, |_| ()).await;
        results.pop().expect("a case comes from a session")
    }

    /// Calls `on_end` with each case's index, its record and the time that it took.
    pub(crate) async fn run_cases(
        &self,
        cases: &[Case],
        stop: &CancellationToken,
        on_end: impl FnMut(usize, ScenarioRecord, Duration),
    ) {
        if let Ok(session) = &self.session {
            Scheduler::run(
                session,
                &self.setups,
                cases,
                stop,
                &mut Confirmed::default(),
                on_end,
            )
            .await;
        }
    }

    /// Cancels the shared tasks that are still open.
    pub(crate) async fn finish(&self) {
        if let Ok(session) = &self.session {
            session.cancel_open_tasks(|_| true).await;
        }
    }

    fn result(&self, case: &Case, record: &ScenarioRecord, took: Duration) -> ScenarioResult {
        let interface = self.session.as_ref().ok().zip(case.interface);
        let address = interface.map(|(session, index)| &*session.agent.interfaces[index].address);
        let (scenario, reporter) = (&case.scenario, self.reporter());
        let mut calls = record.transcript.judged();
        let lists_other_tasks = calls.any(|(_, call)| {
            call.lists_every_context() && !call.is_invalid() && call.caller() == Caller::Main
        });
        ScenarioResult {
            depends_on_timing: lists_other_tasks
                || (case.has_working_task(&self.suite) && record.transcript.len() > 0),
            ..reporter.result(scenario, case.binding, case.version, address, record, took)
        }
    }

    /// The task of an ordinary message, if no message at all has led to a success.
    fn unsuccessful_task(&self) -> Option<&Value> {
        if self.session.as_ref().ok()?.tasks.lock().has_seen_success {
            return None;
        }
        let mut answers = self.setups.iter().filter_map(Setup::first_answer);
        answers.find_map(|answer| answer.reply.get("task"))
    }

    pub(crate) fn reporter(&self) -> Reporter<'_> {
        Reporter {
            suite: &self.suite,
            selection: &self.selection,
            secrets: &self.secrets,
            trace: self.network.settings.trace,
        }
    }

    /// With a trace, the requests for the card and its keys.
    pub(crate) fn discovery(&self) -> Vec<Evidence> {
        evidence::of_fetches(&self.network.fetches.lock(), &self.secrets)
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
        let state = self.unsuccessful_task().map(task::state);
        let failure = self.unsuccessful_task().and_then(every_task_failed);
        Report {
            target: shown(self.network.settings.target.as_str()),
            agent: session.map(|it| AgentSummary {
                name: from_card(it, "name"),
                version: from_card(it, "version"),
                convention: it.convention_name(),
            }),
            problem: self
                .problem()
                .or(self
                    .network
                    .tokens
                    .failure()
                    .map(|it| self.shown_trouble(&it)))
                .or(failure.map(|trouble| self.shown_trouble(&trouble))),
            every_task_ended: state
                .filter(|state| UNSUCCESSFUL.contains(state))
                .map(str::to_owned),
            notes: session
                .iter()
                .flat_map(|it| &it.agent.notes)
                .map(|note| shown(note))
                .collect(),
            interrupted,
            messages_sent: self.network.throttle.messages_sent(),
            messages_refused: self.network.throttle.messages_refused(),
            duration_ms: self.network.now().as_millis() as u64,
            results,
            exchanges: self.discovery(),
            ..Report::blank(&self.network.settings.target)
        }
    }
}

/// An agent that can do no work gets no verdict, however well it speaks the protocol.
fn every_task_failed(task: &Value) -> Option<Trouble> {
    let parts = items(&task["status"]["message"]["parts"]).iter();
    let said = Vec::from_iter(parts.filter_map(|part| field(part, "text"))).join(" ");
    let fix = "look in the agent's log, and check its model's key and quota; if it needs a \
        particular message, map one as the `default` behaviour in a2a-tck.toml";
    let message = format!("every task failed, and the first said {said:?}");
    (task::state(task) == FAILED).then(|| Trouble::new(message, fix))
}
