//! How many messages a plan sends, since each may cost the user a model call.

use std::collections::HashSet;

use serde_json::json;

use super::{Case, Planner};
use crate::suite::{GIVEN_NAME, template};

/// Finding out which convention an agent follows.
const PROBES: usize = 4;

/// The most messages that a run would send.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MessageEstimate {
    /// To an agent that completes a task for each message, and has only the user's mappings.
    pub ordinary: usize,
    /// To an agent that follows a test convention.
    pub instrumented: usize,
}

impl Planner<'_> {
    pub(crate) fn estimate(&self, cases: &[Case]) -> MessageEstimate {
        if self.settings.read_only {
            return MessageEstimate::default();
        }
        MessageEstimate {
            ordinary: self.count(cases, false),
            instrumented: self.count(cases, true),
        }
    }

    fn count(&self, cases: &[Case], is_instrumented: bool) -> usize {
        let usual_reply = json!({ "task": {
            "id": "any",
            "status": { "state": "TASK_STATE_COMPLETED" },
            "artifacts": [{ "parts": [{ "text": "any" }] }],
        }});
        let (mut own, mut opened, mut shared) = (0, HashSet::new(), HashSet::new());
        for case in cases.iter().filter(|case| self.is_sent(case)) {
            if case.scenario.needs_unknown_id {
                opened.insert(case.interface);
            }
            let mut shared_names = Vec::new();
            for step in case.scenario.all_steps() {
                let Some(call) = step.call() else { continue };
                let Some(name) = &call.behaviour else {
                    continue;
                };
                opened.insert(case.interface);
                let behaviour = self.suite.behaviour(name);
                let is_own_message = is_instrumented || behaviour.mapping(self.settings).is_some();
                if !is_own_message
                    && behaviour.follows.is_none()
                    && !behaviour.is_promised_by(&usual_reply)
                {
                    break;
                }
                let is_opening = !is_own_message
                    && call.params == json!({})
                    && step.name.as_deref() == Some(GIVEN_NAME);
                if !self.settings.share_tasks || !case.scenario.shares(step, behaviour) {
                    own += 1;
                } else if !is_opening {
                    // A template may differ between scenarios, unless it names a shared task.
                    let is_alike = template::expressions_in(&call.params)
                        .iter()
                        .all(|it| shared_names.contains(&template::split(it).0));
                    let scope = (!is_alike).then_some(&case.scenario.id);
                    let message = (is_own_message.then_some(name), call.params.to_string());
                    shared.insert((case.interface, scope, &step.name, message));
                    shared_names.extend(step.name.as_deref());
                }
            }
        }
        let probes = if is_instrumented && !opened.is_empty() {
            PROBES
        } else {
            0
        };
        own + shared.len() + opened.len() + probes
    }

    fn is_sent(&self, case: &Case) -> bool {
        let is_dialled = |index: usize| self.agent.interfaces[index].url.is_ok();
        case.skip.is_none() && case.interface.is_some_and(is_dialled)
    }
}

#[cfg(test)]
mod tests {
    use a2a_tck_fixture::Fixture;

    use crate::{Profile, Run, Settings, Suite, settings::REMOTE_MESSAGE_LIMIT};

    #[tokio::test]
    async fn the_limit_for_remote_agents_fits_the_fullest_run() {
        let fixture = Fixture::builder().start().await.unwrap();
        let mut settings = Settings::new(fixture.url().parse().unwrap());
        settings.profile = Some(Profile::Production);
        settings.outsider = Some(Default::default());
        let run = Run::prepare(Suite::builtin().into(), settings)
            .await
            .unwrap();
        assert!(run.message_estimate().instrumented <= REMOTE_MESSAGE_LIMIT);
    }
}
