//! What the scenarios of one run share.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use a2a_tck_schemas::Operation;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::OnceCell;

use super::{convention::Convention, conversation::Conversation, link::Link};
use crate::{
    Caller, Settings, SettingsError, Suite,
    http::{Network, receiver::Receiver},
    protocol::host,
    runner::{discover::Agent, plan::Planner},
    settings::REMOTE_MESSAGE_LIMIT,
    suite::Abort,
    traffic::{Exchange, Trouble},
};

pub(crate) struct Session {
    pub suite: Arc<Suite>,
    pub network: Arc<Network>,
    pub agent: Agent,

    /// One for each of the agent's interfaces, or why it is not dialled.
    pub(super) links: Vec<Result<Arc<Link>, Trouble>>,
    pub(super) receiver: OnceCell<Result<Receiver, Trouble>>,
    pub(super) convention: OnceCell<Option<Convention>>,
    messages_sent: AtomicUsize,
    /// The tasks that this run made and has not seen finished.
    pub(super) open_tasks: Mutex<HashMap<String, (Arc<Link>, Caller)>>,
}

impl Session {
    pub(crate) fn new(
        suite: Arc<Suite>,
        network: Arc<Network>,
        agent: Agent,
    ) -> Result<Self, SettingsError> {
        let mut links = Vec::new();
        for interface in &agent.interfaces {
            links.push(match &interface.url {
                Ok(url) => Ok(Arc::new(Link::new(
                    network.clone(),
                    &agent.card,
                    interface,
                    url,
                )?)),
                Err(trouble) => Err(trouble.clone()),
            });
        }

        Ok(Self {
            suite,
            network,
            agent,
            links,
            receiver: OnceCell::new(),
            convention: OnceCell::new(),
            messages_sent: AtomicUsize::new(0),
            open_tasks: Mutex::default(),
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

    pub(crate) fn messages_sent(&self) -> usize {
        self.messages_sent.load(Ordering::Relaxed)
    }

    pub(crate) fn message_limit(&self) -> Option<usize> {
        let settings = self.settings();
        settings
            .max_messages
            .or((!host::is_local(&settings.target)).then_some(REMOTE_MESSAGE_LIMIT))
    }

    /// The name of the test convention that the agent was found to follow.
    pub(crate) fn convention_name(&self) -> Option<String> {
        self.convention
            .get()
            .copied()
            .flatten()
            .map(|it| it.to_string())
    }

    pub(super) fn spend_message(&self) -> Result<(), Abort> {
        if self.settings().read_only {
            return Err(Abort::not_exercised("--read-only sends no message"));
        }
        let limit = self.message_limit().unwrap_or(usize::MAX);
        let spent = self
            .messages_sent
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |sent| {
                (sent < limit).then_some(sent + 1)
            });
        spent.map(drop).map_err(|_| {
            Trouble::new(
                format!("the limit of {limit} messages is used up"),
                "raise --max-messages",
            )
            .into()
        })
    }

    /// The trouble of an exchange on no greeted link. If it fell silent with the whole agent, that
    /// is no second cause.
    pub(super) async fn check_end(&self, exchange: &Exchange) -> Result<(), Trouble> {
        let witness = self.links.iter().flatten().find(|it| it.has_answered());
        if let Some(link) = witness.filter(|_| exchange.end.is_silence()) {
            link.call_the_roll().await?;
        }
        exchange.trouble().map_or(Ok(()), Err)
    }

    /// Cancels the open tasks that `is_chosen` picks. What the agent answers is not judged.
    pub(crate) async fn cancel_open_tasks(&self, is_chosen: impl Fn(&str) -> bool) {
        let chosen: Vec<_> = self
            .open_tasks
            .lock()
            .extract_if(|id, _| is_chosen(id))
            .collect();
        let cancels = chosen.into_iter().map(async |(id, (link, caller))| {
            let mut conversation = Conversation::new(self, link);
            conversation
                .aside(Operation::CancelTask, json!({ "id": id }), caller)
                .await;
        });
        let _ = tokio::time::timeout(self.settings().grace(), join_all(cancels)).await;
    }
}
