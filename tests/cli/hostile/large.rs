//! Replies that are large and legal.

use a2a_tck_fixture::Fixture;
use serde_json::json;

use super::bad_reply::MIB;
use crate::support::{Agent, Project};

/// A correct agent that answers every message with this many parts of this length, one an event.
pub fn agent(length: usize, parts: usize) -> Agent {
    let content = format!("{{{{ 'a' * {length} }}}}");
    let artifact =
        json!({ "name": "answer", "content": content, "repeat": parts, "chunks": "parts" });
    let script =
        format!("rules: [steps: [state: working, artifact: {artifact}, state: completed]]");
    Agent::start(Fixture::builder().script(script))
}

/// A correct agent that thinks aloud, so that each task has this many messages in its history.
pub fn talkative(remarks: usize) -> Agent {
    let steps = "{ state: working, say: hm }, ".repeat(remarks);
    let script =
        format!("rules: [steps: [{steps} artifact: {{ content: done }}, state: completed]]");
    Agent::start(Fixture::builder().script(script))
}

const READ_BACK: &str = "
id: large/read-back
title: What was streamed is what is stored
steps:
  - { call: SendStreamingMessage, params: { message: { parts: [{ text: hello }] } }, as: sent }
  - call: GetTask
    params: { id: '${sent.task.id}' }
    expect:
      rule: get.known
      that: { path: '$.artifacts[0].parts[0].text', matches: '(?s)^a.*a$' }
";

#[test]
fn a_large_part_and_a_long_stream_pass_on_every_binding() {
    let project = Project::new();
    project.write("large.yaml", READ_BACK);
    for agent in [agent(2 * MIB, 1), agent(2, 2000), agent(1024, 1500)] {
        let options = "--scenarios large.yaml --only large --strict --timeout 5m";
        project
            .run(&format!("--target {} {options}", agent.url))
            .exits(0)
            .says("3 of 3 checks judged");
    }
}

#[test]
fn a_large_text_under_a_metadata_key_named_parts_is_the_same_on_every_binding() {
    let text = "a".repeat(200_000);
    let rule = json!({ "metadata": { "parts": [text] }, "steps": [{ "state": "completed" }] });
    let agent = Agent::start(Fixture::builder().script(format!("rules: [{rule}]")));
    Project::new()
        .run(&format!("--target {} --only binding --strict", agent.url))
        .exits(0);
}

#[test]
fn an_agent_with_long_histories_passes() {
    let agent = talkative(1000);
    let options = "--binding rest --strict --timeout 5m";
    Project::new()
        .run(&format!("--target {} {options}", agent.url))
        .exits(0);
}
