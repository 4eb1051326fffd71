//! Finding out whether an agent follows a test convention.

use serde_json::{Value, json};

use super::{
    conversation::Conversation,
    prompt::{Prompt, takes_text},
};
use crate::{
    protocol::{
        json::items,
        task::{self, Phase},
    },
    suite::{Abort, DEFAULT_BEHAVIOUR},
};

/// What an agent of the id convention says when it completes a task.
const ID_CONVENTION_GREETING: &str = "Hello from TCK";

/// Where an instrumented agent looks for a behaviour's trigger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Convention {
    Text,
    Id,
}

impl Conversation<'_> {
    /// One message tells an ordinary agent, whose answer then serves as the default's. A second,
    /// whose text and id ask for different things, tells the two conventions apart.
    pub(super) async fn probe(
        &mut self,
        was_ordinary: &mut bool,
    ) -> Result<Option<Convention>, Abort> {
        let session = self.session;
        let is_mapped = session.settings().mappings.contains_key(DEFAULT_BEHAVIOUR);
        if is_mapped || !takes_text(&session.agent.card) {
            return Ok(None);
        }
        let [pause, message, complete] =
            ["input-required", "message", "completed"].map(|name| session.suite.behaviour(name));
        let answer = match self.ask_for(&Prompt::probe(pause, pause)).await {
            // A send that hangs on a paused task is for a scenario to report.
            Err(abort) => self
                .paused_aside()
                .filter(|it| pause.came_about(it))
                .ok_or(abort)?,
            Ok(answer) => answer,
        };
        if !pause.came_about(&answer) {
            *was_ordinary = true;
            return Ok(None);
        }
        let answer = self.ask_for(&Prompt::probe(message, complete)).await?;
        let (convention, is_exact) = match &answer["task"]["status"]["message"]["parts"][0]["text"]
        {
            _ if message.came_about(&answer) => (Convention::Text, false),
            greeting if complete.came_about(&answer) => {
                (Convention::Id, greeting == ID_CONVENTION_GREETING)
            }
            _ => return Ok(None),
        };
        // A model may give those two answers by chance, but hardly a third one too. An agent may
        // have only part of a convention, so there are two to try.
        let is_confirmed =
            is_exact || self.obeys("rejected").await || self.obeys("artifact-file").await;
        Ok(is_confirmed.then_some(convention))
    }

    async fn obeys(&mut self, behaviour: &str) -> bool {
        let behaviour = self.session.suite.behaviour(behaviour);
        let answer = self.ask_for(&Prompt::probe(behaviour, behaviour)).await;
        answer.is_ok_and(|it| behaviour.came_about(&it))
    }

    /// This conversation's task, if a look aside has shown it waiting for the client.
    fn paused_aside(&self) -> Option<Value> {
        let pages = self
            .transcript
            .entries()
            .filter_map(|(_, it, _)| it.result());
        let is_ours = |it: &&Value| {
            task::id(it).is_some_and(|id| self.transcript.owns(id))
                && Phase::of(it) == Phase::Interrupted
        };
        let found = pages.flat_map(|page| items(&page["tasks"])).find(is_ours);
        found.map(|task| json!({ "task": task }))
    }
}
