//! The public handle of one agent.

use std::{collections::BTreeSet, sync::Arc};

use a2a_tck_schemas::yaml::Source;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{Error, Requests, Urls, Version, agent::Agent, paths, script};

/// One agent of a fixture. It serializes as the control API describes an agent.
#[derive(Clone)]
pub struct AgentHandle {
    pub(crate) agent: Arc<Agent>,
    url: String,
    control_url: String,
}

impl AgentHandle {
    /// `base_url` is the fixture's.
    pub(crate) fn new(base_url: &str, agent: Arc<Agent>) -> Self {
        let control_url = format!("{base_url}{}/agents/{}", paths::CONTROL, agent.id);
        Self {
            url: agent.setup().urls.url.clone(),
            control_url,
            agent,
        }
    }

    /// Its name in the control API: `default` at the root, and otherwise its path.
    pub fn id(&self) -> &str {
        &self.agent.id
    }

    /// The base URL. It ends with a slash if it has a path.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The URLs of the card and of each interface.
    pub fn urls(&self) -> Urls {
        self.agent.setup().urls.clone()
    }

    /// The public card that a client of 1.0 gets, before any quirk or fault edits it.
    pub fn card(&self) -> Value {
        let setup = self.agent.setup();
        setup.public_card(json!(setup.card), Version::V1_0)
    }

    /// The requests to this agent.
    pub fn journal(&self) -> Requests {
        self.agent.journal.read(0)
    }

    /// The quirks and faults whose edits have changed a call since the start or the last reset.
    pub fn fired(&self) -> BTreeSet<String> {
        self.agent.edits.fired()
    }

    /// Adds trouble, or a list of it, written in YAML or JSON:
    /// `{ operation: GetTask, status: 503, times: 1 }`.
    pub fn add_trouble(&self, text: &str) -> Result<(), Error> {
        let source = Source {
            name: "trouble",
            text,
        };
        let trouble = script::parse_trouble(source, self.agent.setup().security.callers())?;
        if trouble.iter().any(|piece| piece.value.oauth.is_some()) {
            self.agent.setup().oauth()?;
        }
        self.agent.edits.add(&trouble)
    }

    /// Ends all trouble, that of the script too.
    pub fn clear_trouble(&self) {
        self.agent.edits.clear();
    }

    /// Expires every OAuth token that has been issued so far.
    pub fn expire_tokens(&self) -> Result<(), Error> {
        self.agent.setup().oauth()?.tokens.expire_all();
        Ok(())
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
        Ok(self.agent.service.release(gate, task_id))
    }

    /// Starts over, with no tasks, an empty journal, and only the script's trouble.
    pub fn reset(&self) {
        self.agent.service.forget_tasks();
        self.agent.journal.clear();
        self.agent.edits.reset();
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
