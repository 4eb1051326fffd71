//! What the scenarios of one run share.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use a2a_tck_schemas::Operation;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, RwLock};

use super::{
    discover::Agent,
    guard,
    listing::Listings,
    plan::Planner,
    prompt::{Convention, Prompts},
    tasks::OwnTasks,
    wait::Lag,
};
use crate::{
    Settings, SettingsError, Suite,
    http::{Endpoint, Network, PendingCall, Unsendable, receiver::Receiver},
    suite::Abort,
    traffic::{Exchange, Trouble},
};

/// About how many cases share calls on three interfaces.
const MOST_SHARERS: usize = 200;

pub(crate) struct Session {
    pub suite: Arc<Suite>,
    pub network: Arc<Network>,
    pub agent: Agent,
    /// One for each of the agent's interfaces, or why it is not dialled.
    pub(super) endpoints: Vec<Result<Arc<Endpoint>, Trouble>>,
    pub(super) receiver: OnceCell<Result<Receiver, Trouble>>,
    pub(super) convention: OnceCell<Option<Convention>>,
    pub(super) tasks: Mutex<OwnTasks>,
    pub(super) lag: Mutex<Lag>,
    /// A call that failed has worked when it was made again.
    pub(super) is_flaky: AtomicBool,
    pub(super) listings: Listings,
    /// The default message is text, though the card does not say that the agent takes it.
    pub(super) sends_text: AtomicBool,
    /// First messages go side by side, and one that failed is sent again alone.
    pub(super) first_messages: RwLock<()>,
    /// Decided by the first messages, since later lists are large on any agent.
    has_small_replies: OnceLock<bool>,
}

impl Session {
    pub(super) fn new(
        suite: Arc<Suite>,
        network: Arc<Network>,
        agent: Agent,
    ) -> Result<Self, SettingsError> {
        let mut endpoints = Vec::new();
        for interface in agent.interfaces.iter().cloned() {
            endpoints.push(match interface.url {
                Ok(url) => Ok(Arc::new(Endpoint::new(
                    network.clone(),
                    &agent.card_for(interface.version).card,
                    (interface.binding, url),
                    (interface.version, interface.declared_version),
                    interface.tenant,
                )?)),
                Err(trouble) => Err(trouble),
            });
        }
        Ok(Self {
            suite,
            network,
            agent,
            endpoints,
            receiver: OnceCell::new(),
            convention: OnceCell::new(),
            tasks: Mutex::default(),
            lag: Mutex::default(),
            listings: Listings::default(),
            sends_text: AtomicBool::new(false),
            is_flaky: AtomicBool::new(false),
            first_messages: RwLock::default(),
            has_small_replies: OnceLock::new(),
        })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.network.settings
    }

    pub(crate) fn planner(&self) -> Planner<'_> {
        Planner {
            suite: &self.suite,
            agent: &self.agent,
            settings: self.settings(),
        }
    }

    pub(super) fn prompts(&self) -> Prompts<'_> {
        Prompts {
            suite: &self.suite,
            settings: self.settings(),
            card: &self.agent.card,
            convention: self.convention.get().copied().flatten(),
            sends_text: self.sends_text.load(Relaxed),
        }
    }

    pub(crate) fn messages_sent(&self) -> usize {
        self.network.throttle.messages_sent()
    }

    /// Whether steps with `share` become one call. An agent with a test convention has no model
    /// to pay for, and each scenario holds a copy of a shared reply, which has to be small.
    pub(super) fn shares_calls(&self) -> bool {
        let has_small_replies = || self.network.checks_at_once() >= MOST_SHARERS;
        self.settings().share_tasks
            && self.prompts().convention.is_none()
            && *self.has_small_replies.get_or_init(has_small_replies)
    }

    /// The name of the test convention that the agent was found to follow.
    pub(crate) fn convention_name(&self) -> Option<String> {
        self.prompts().convention.map(|it| it.to_string())
    }

    /// Every request to an interface starts here, and only if it can do no harm.
    pub(super) fn start(
        &self,
        endpoint: &Arc<Endpoint>,
        unsent: Exchange,
    ) -> Result<PendingCall, Abort> {
        if self.settings().read_only && guard::may_change(&unsent) {
            return Err(Abort::not_exercised(
                "--read-only sends no message, no cancel and no change of a config",
            ));
        }
        guard::check_ids(&unsent, |id| self.tasks.lock().may_name(id))?;
        self.tasks.lock().note_start(&unsent);
        Ok(PendingCall::start(endpoint.clone(), unsent))
    }

    /// Why an exchange did not complete, if it did not. An agent that has stopped is the one
    /// cause of all that follows.
    pub(super) async fn check_end(
        &self,
        endpoint: Option<&Arc<Endpoint>>,
        exchange: &Exchange,
    ) -> Result<(), Trouble> {
        let mut endpoints = endpoint.into_iter().chain(self.endpoints.iter().flatten());
        if (exchange.end.is_silence() || exchange.has_failed())
            && let Some(answered) = endpoints.find(|it| it.control.get().is_some())
        {
            answered.check_alive(exchange.ended).await?;
        }
        exchange.trouble().map_or(Ok(()), Err)
    }

    /// Cancels the open tasks that `is_chosen` picks. What the agent answers is not checked.
    pub(super) async fn cancel_open_tasks(&self, is_chosen: impl Fn(&str) -> bool) {
        let open = self.tasks.lock().close(is_chosen);
        let cancels = open.into_iter().filter_map(|(endpoint, params, caller)| {
            let unsent = endpoint.call(Operation::CancelTask, params, caller).ok()?;
            Some(self.start(&endpoint, unsent).ok()?.join())
        });
        let _ = tokio::time::timeout(self.settings().grace(), join_all(cancels)).await;
    }
}

impl From<Unsendable> for Abort {
    fn from(unsendable: Unsendable) -> Self {
        match unsendable {
            Unsendable::Unencodable(why) => Self::not_applicable(why),
            Unsendable::Incomplete(why) => Self::not_exercised(why),
        }
    }
}
