//! A running fixture, and the handle of each of its agents.

use std::{net::SocketAddr, ops::Deref, sync::Arc};

use a2a_tck_schemas::yaml::Source;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{
    Builder, Error, Requests, Urls, agent::Agent, background::Background, builder, control, limits,
    script, server::Server,
};

/// A running fixture. It stops when it is dropped.
///
/// It dereferences to its first agent, which is usually its only one.
pub struct Fixture {
    server: Arc<Server>,
    first: AgentHandle,
    accepting: Option<Background>,
}

impl Fixture {
    /// Starts from the default settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(server: Arc<Server>, accepting: Background) -> Self {
        let first = AgentHandle::all(&server).remove(0);
        Self {
            server,
            first,
            accepting: Some(accepting),
        }
    }

    /// The address of the HTTP port.
    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    /// The base URL of the control API.
    pub fn control_url(&self) -> String {
        format!("{}{}", self.server.url, control::PATH)
    }

    /// The bearer token that the control API needs, if it needs one.
    pub fn control_token(&self) -> Option<&str> {
        self.server.guard.control_token.as_deref()
    }

    /// Every agent, in the order of the scripts and then of their making.
    pub fn agents(&self) -> Vec<AgentHandle> {
        AgentHandle::all(&self.server)
    }

    /// The requests to all agents.
    pub fn journal(&self) -> Requests {
        let mut all = Requests::default();
        for journal in self.agents().iter().map(AgentHandle::journal) {
            all.requests.extend(journal.requests);
            all.dropped += journal.dropped;
        }
        all.requests.sort_by_key(|it| it.sequence);
        all
    }

    /// Serves these scripts, each given as file name and text, in place of the earlier ones.
    /// An agent whose path stays keeps its tasks. After an error, nothing has changed.
    pub fn reload<'a>(
        &mut self,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<(), Error> {
        self.server.load(&builder::parse(files)?)?;
        self.first = self.agents().remove(0);
        Ok(())
    }

    /// Stops, and waits up to half a second for open streams to be told so and for the log.
    pub async fn stop(mut self) {
        let _journals_for_the_log = self.server.agents();
        self.accepting = None;
        self.server.wind_down();
        let _ = tokio::time::timeout(limits::GRACE, async {
            self.server.all_closed().await;
            if let Some(log) = &self.server.options.log {
                log.written().await;
            }
        })
        .await;
    }
}

impl Deref for Fixture {
    type Target = AgentHandle;

    fn deref(&self) -> &AgentHandle {
        &self.first
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        self.server.wind_down();
    }
}

/// One agent of a fixture. It serializes as the control API describes an agent.
#[derive(Clone)]
pub struct AgentHandle {
    pub(crate) agent: Arc<Agent>,
    url: String,
    control_url: String,
}

impl AgentHandle {
    pub(crate) fn new(server: &Server, agent: Arc<Agent>) -> Self {
        let control_url = format!("{}{}/agents/{}", server.url, control::PATH, agent.id);
        Self {
            url: agent.setup().site.url.clone(),
            control_url,
            agent,
        }
    }

    pub(crate) fn all(server: &Server) -> Vec<Self> {
        server
            .agents()
            .into_iter()
            .map(|agent| Self::new(server, agent))
            .collect()
    }

    /// Its name in the control API: `default` at the root, and otherwise its path.
    pub fn id(&self) -> &str {
        &self.agent.id
    }

    /// The base URL, with no closing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The URLs of the card and of each interface.
    pub fn urls(&self) -> Urls {
        self.agent.setup().urls.clone()
    }

    /// The public card, before any quirk or fault edits it.
    pub fn card(&self) -> Value {
        json!(self.agent.setup().card)
    }

    /// The requests to this agent.
    pub fn journal(&self) -> Requests {
        self.agent.journal.read(0)
    }

    /// Adds trouble, or a list of it, written in YAML or JSON:
    /// `{ operation: GetTask, status: 503, times: 1 }`.
    pub fn add_trouble(&self, text: &str) -> Result<(), Error> {
        let source = Source {
            name: "trouble",
            text,
        };
        self.agent.tamper.add(&script::parse_trouble(source)?)
    }

    /// Ends all trouble, that of the script too.
    pub fn clear_trouble(&self) {
        self.agent.tamper.clear();
    }

    /// Lets every task at this gate go on, and says how many did. If none waits there yet, the
    /// next to arrive passes.
    pub fn release(&self, gate: &str) -> Result<usize, Error> {
        self.release_some(gate, None)
    }

    /// Lets one task go on, and says whether it was waiting at this gate.
    pub fn release_task(&self, gate: &str, task_id: &str) -> Result<bool, Error> {
        Ok(self.release_some(gate, Some(task_id))? > 0)
    }

    pub(crate) fn release_some(&self, gate: &str, task_id: Option<&str>) -> Result<usize, Error> {
        let setup = self.agent.setup();
        let gates = || setup.rules().flat_map(|rule| rule.gates());
        if gates().all(|known| known != gate) {
            return Err(Error::unknown("gate", gate, gates()));
        }
        Ok(self.agent.release(gate, task_id))
    }

    /// Starts over, with no tasks, an empty journal, and only the script's trouble.
    pub fn reset(&self) {
        self.agent.forget_tasks();
        self.agent.journal.clear();
        self.agent.tamper.reset();
    }
}

impl Serialize for AgentHandle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Described<'a> {
            id: &'a str,
            name: &'a str,
            #[serde(flatten)]
            urls: &'a Urls,
            control: &'a str,
        }
        let setup = self.agent.setup();
        let (name, urls) = (&setup.card.name, &setup.urls);
        Described {
            id: self.id(),
            name,
            urls,
            control: &self.control_url,
        }
        .serialize(serializer)
    }
}
