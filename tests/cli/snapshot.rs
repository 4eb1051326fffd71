//! `a2a-tck snapshot`.

use std::{collections::BTreeMap, fs, path::Path};

use a2a_tck::{Binding, Settings, snapshot::Recorder};
use a2a_tck_fixture::{Fixture, credentials};

use crate::support::*;

const SEND: &str = "snapshots/wire/send.rest.snapshot";
const GET_UNKNOWN: &str =
    "id: own/unknown\nsteps: [{ call: GetTask, params: { id: '${unknown}' } }]";

fn snapshot(project: &Project, agent: &Agent, arguments: &str) -> Ran {
    project.run(&format!("snapshot --target {} {arguments}", agent.url))
}

fn recorded(agent: &Agent, arguments: &str) -> Project {
    let project = Project::new();
    snapshot(&project, agent, &format!("--update {arguments}")).exits(0);
    project
}

fn files(project: &Project) -> BTreeMap<String, String> {
    let areas = fs::read_dir(project.path("snapshots")).unwrap();
    let entries = areas.flat_map(|area| fs::read_dir(area.unwrap().path()).unwrap());
    let read = |path: &Path| {
        (
            path.display().to_string(),
            fs::read_to_string(path).unwrap(),
        )
    };
    entries.map(|entry| read(&entry.unwrap().path())).collect()
}

fn everything(project: &Project) -> String {
    files(project).into_values().collect()
}

fn with_steps(steps: &str) -> Agent {
    Agent::scripted(&format!(
        "rules: [{{ steps: [{steps}, {{ state: completed }}] }}]"
    ))
}

#[tokio::test(flavor = "multi_thread")]
async fn the_fixture_sends_what_it_sent_before() {
    let fixture = Fixture::builder().start().await.unwrap();
    let mut settings = Settings::new(fixture.url().parse().unwrap());
    settings.credentials.bearer = Some(credentials::MAIN_TOKEN.to_owned());
    let recording = Recorder::default().record(settings).await.unwrap();
    for binding in [
        Binding::Card,
        Binding::JsonRpc,
        Binding::Rest,
        Binding::Grpc,
    ] {
        insta::assert_snapshot!(format!("fixture_{binding}"), recording.text(binding));
    }
}

#[test]
fn the_default_set_calls_each_operation_on_each_binding() {
    let project = recorded(&Agent::start(Fixture::builder()), "");
    for binding in ["jsonrpc", "rest", "grpc"] {
        let own = files(&project)
            .into_iter()
            .filter(|(name, _)| name.contains(&format!(".{binding}.")));
        let text: String = own.map(|(_, text)| text).collect();
        for operation in a2a_tck_schemas::Operation::ALL {
            assert!(
                text.contains(&format!("> {operation} ")),
                "{operation} on {binding}"
            );
        }
    }
}

#[test]
fn other_ports_ids_clocks_and_bindings_under_test_change_nothing() {
    let project = recorded(&Agent::start(Fixture::builder()), "");
    let restarted = Agent::start(Fixture::builder().seed(7));
    snapshot(&project, &restarted, "").exits(0).says("SAME");
    snapshot(&project, &restarted, "--binding grpc --jobs 1").exits(0);
}

#[test]
fn a_legal_change_shows_as_a_diff_and_is_written_only_on_request() {
    let project = recorded(&with_steps("{ artifact: { content: hi } }"), "");
    let before = files(&project);
    let changed = with_steps("{ artifact: { name: greeting, content: hi } }");
    snapshot(&project, &changed, "")
        .exits(1)
        .says("CHANGED snapshots")
        .says(r#""name": "greeting""#);
    assert_eq!(files(&project), before);
    snapshot(&project, &changed, "--update")
        .exits(0)
        .says("updated");
    snapshot(&project, &changed, "").exits(0);
}

#[test]
fn absent_null_empty_and_the_form_of_a_time_stay_distinct() {
    let agent = |metadata: &str| {
        with_steps(&format!(
            "{{ artifact: {{ content: hi, metadata: {{ {metadata} }} }} }}"
        ))
    };
    let only = "--only wire/send --binding rest";
    let project = recorded(&agent("at: '2026-01-02T03:04:05Z'"), only);
    snapshot(&project, &agent("at: '2031-12-31T23:59:59.123456Z'"), only).exits(0);
    let forms = [
        "at: '2026-01-02T03:04:05+00:00'",
        "at: null",
        "at: ''",
        "other: 1",
    ];
    for form in forms {
        snapshot(&project, &agent(form), only).exits(1);
        snapshot(&project, &agent(form), &format!("{only} --update")).exits(0);
    }
}

#[test]
fn an_agent_with_findings_is_recorded() {
    let faulty = Agent::start(Fixture::builder().fault("cancel-finished-task-succeeds"));
    let project = recorded(&faulty, "--binding rest");
    snapshot(&project, &faulty, "--binding rest").exits(0);
    snapshot(
        &project,
        &Agent::start(Fixture::builder()),
        "--binding rest",
    )
    .exits(1)
    .says("finished-task");
}

#[test]
fn a_redaction_works_on_every_binding() {
    let agent = |trace: &str| {
        with_steps(&format!(
            "{{ artifact: {{ content: hi, metadata: {{ trace: {trace} }} }} }}"
        ))
    };
    let arguments = "--only wire/send --redact '$.task.artifacts[*].metadata.trace'";
    let project = recorded(&agent("first-trace"), arguments);
    assert!(!everything(&project).contains("first-trace"));
    snapshot(&project, &agent("second-trace"), arguments).exits(0);
    snapshot(&project, &agent("second-trace"), "--only wire/send")
        .exits(3)
        .says("recorded with --redact");
    snapshot(&project, &agent("x"), "--redact trace")
        .exits(2)
        .says("`trace` is no JSONPath");
}

#[test]
fn a_shape_ignores_what_a_model_says_and_how_long_it_goes_on() {
    let model = |words: &[&str], state: &str| {
        let progress: String = words
            .iter()
            .map(|it| format!("{{ state: working, say: {it} }}, "))
            .collect();
        Agent::scripted(&format!(
            "rules: [{{ steps: [{progress}{{ artifact: {{ name: {0}, content: {1}, \
             chunks: words, metadata: {{ tokens: {2} }} }} }}, {{ state: {state} }}] }}]",
            words[0],
            words.join(" "),
            words.len(),
        ))
    };
    let project = recorded(&model(&["alpha", "beta"], "completed"), "--shape");
    assert!(!everything(&project).contains("alpha"));
    for words in [&["one"][..], &["a", "b", "c", "d"]] {
        snapshot(&project, &model(words, "completed"), "--shape").exits(0);
    }
    snapshot(&project, &model(&["alpha", "beta"], "failed"), "--shape")
        .exits(1)
        .says("TASK_STATE_FAILED");
}

#[test]
fn a_shape_keeps_field_names_but_neither_ids_as_keys_nor_progress() {
    let agent = |progress: usize, data: &str| {
        let progress = "{ state: working, say: busy }, ".repeat(progress);
        with_steps(&format!(
            "{progress}{{ artifact: {{ content: {{ data: {data} }} }} }}"
        ))
    };
    let arguments = "--shape --only wire/send,wire/stream,wire/read";
    let first = "{ total: 1, rows: [{ a: 1 }, { b: x }], calls: { call_a3f9c2e1: { ok: true } } }";
    let project = recorded(&agent(2, first), arguments);
    let same = "{ total: 2, rows: [{ b: y, a: 5 }], calls: { 7d1e44b0: {}, call_99ab12cd: { ok: false } } }";
    for progress in [0, 5] {
        snapshot(&project, &agent(progress, same), arguments).exits(0);
    }
    snapshot(
        &project,
        &agent(2, &first.replace("total", "amount")),
        arguments,
    )
    .exits(1)
    .says(r#""amount": "<number>""#);
}

#[test]
fn a_shape_of_the_first_format_is_outdated() {
    let (project, only) = (Project::new(), "--shape --only wire/send --binding rest");
    let old =
        sample("send.rest.snapshot").replace("binding: rest", "binding: rest\noption: --shape");
    project.write(SEND, old);
    let agent = Agent::answering(POLITE);
    snapshot(&project, &agent, only)
        .exits(3)
        .says("an earlier release")
        .omits("CHANGED");
    snapshot(&project, &agent, &format!("{only} --update")).exits(0);
    snapshot(&project, &agent, only).exits(0);
}

#[test]
fn every_difference_is_shown_and_a_repeated_one_once() {
    let agent = |description: &str, name: &str, end: &str| {
        let long = "a".repeat(900);
        Agent::scripted(&format!(
            "{{ card: {{ description: {description} }}, rules: [steps: [\
             artifact: {{ name: {name}, content: {long}{end} }}, state: completed]] }}"
        ))
    };
    let project = recorded(&agent("Old", "before", "x"), "");
    let ran = snapshot(&project, &agent("New", "after", "-changed"), "").exits(1);
    assert_eq!(
        ran.stdout.matches(r#""name": "after""#).count(),
        1,
        "{}",
        ran.stdout
    );
    ran.says(r#""description": "New""#)
        .says("a-changed")
        .says("wire/stream.rest");
}

#[test]
fn credentials_and_other_peoples_tasks_stay_out() {
    let agent = Agent::answering("your key is hunter2-secret");
    let project = Project::new();
    project.write(
        "other.yaml",
        "id: own/other\nsteps:\n\
         - { call: SendMessage, params: { message: { parts: [{ text: private diary }] } } }",
    );
    project.write(
        "list.yaml",
        "id: own/list\nsteps: [{ given: task }, { call: ListTasks, params: { pageSize: 100 } }]",
    );
    let list = "--scenarios list.yaml --header 'X-Api-Key: hunter2-secret' --binding rest";
    snapshot(&project, &agent, &format!("{list} --update")).exits(0);
    snapshot(
        &project,
        &agent,
        "--scenarios other.yaml --dir elsewhere --update",
    )
    .exits(0);
    snapshot(&project, &agent, list).exits(0);
    let text = everything(&project);
    assert!(
        text.contains("> ListTasks") && text.contains("your key is [redacted]"),
        "{text}"
    );
    assert!(
        !text.contains("hunter2") && !text.contains("diary"),
        "{text}"
    );
}

#[test]
fn nothing_to_compare_with_is_never_green() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    snapshot(&project, &agent, "")
        .exits(3)
        .says("holds no snapshot");
    assert_eq!(agent.messages(), 0);
    assert!(!project.path("snapshots").exists());
    snapshot(&project, &agent, "--update").exits(0);
    fs::remove_file(project.path(SEND)).unwrap();
    snapshot(&project, &agent, "").exits(3).says("MISSING");
}

#[test]
fn an_incomplete_run_neither_overwrites_nor_deletes() {
    let agent = Agent::answering(POLITE);
    let project = recorded(&agent, "");
    let before = files(&project);
    let rude = Agent::answering(RUDE);
    let half_dead = format!("--interface-url grpc={}", dead_url());
    for arguments in [half_dead.clone(), half_dead + " --update"] {
        snapshot(&project, &rude, &arguments)
            .exits(3)
            .says("no connection");
    }
    project
        .run(&format!("snapshot --update --target {}", dead_url()))
        .exits(3);
    snapshot(&project, &agent, "--read-only --update").exits(0);
    snapshot(&project, &agent, "--only wire/send --binding rest --update").exits(0);
    assert_eq!(files(&project), before);
}

#[test]
fn what_the_run_lacks_the_means_for_is_neither_gone_nor_deleted() {
    let (project, agent) = (Project::new(), Agent::start(Fixture::builder()));
    project.write("own.yaml", format!("requires: [outsider]\n{GET_UNKNOWN}"));
    let only = "--scenarios own.yaml --only own,wire/send --binding rest";
    let with_outsider = format!("{only} --outsider-bearer {}", credentials::OUTSIDER_TOKEN);
    snapshot(&project, &agent, &format!("{with_outsider} --update")).says("2 snapshots");
    snapshot(&project, &agent, only).exits(0).says("1 snapshot");
    snapshot(&project, &agent, &format!("{only} --update")).exits(0);
    snapshot(&project, &agent, &with_outsider)
        .exits(0)
        .says("2 same");
}

#[test]
fn what_the_agent_no_longer_does_is_a_change() {
    let project = recorded(&Agent::start(Fixture::builder()), "");
    project.write("snapshots/wire/notes.md", "mine");
    let ordinary = Agent::answering(POLITE);
    snapshot(&project, &ordinary, "--only wire/cancel,wire/unknown-task")
        .exits(1)
        .says("GONE");
    snapshot(&project, &ordinary, "--update")
        .exits(0)
        .says("8 deleted");
    assert!(!project.path("snapshots/wire/cancel.rest.snapshot").exists());
    assert_eq!(project.read("snapshots/wire/notes.md"), "mine");
}

#[test]
fn a_changed_scenario_is_not_a_changed_agent() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project.write("own.yaml", GET_UNKNOWN);
    snapshot(&project, &agent, "--scenarios own.yaml --update")
        .exits(0)
        .says("3 snapshots");
    project.write(
        "own.yaml",
        format!("# a comment\ntitle: A title\n{GET_UNKNOWN}"),
    );
    snapshot(&project, &agent, "--scenarios own.yaml").exits(0);
    project.write("own.yaml", GET_UNKNOWN.replace("GetTask", "CancelTask"));
    snapshot(&project, &agent, "--scenarios own.yaml")
        .exits(3)
        .says("OUTDATED")
        .omits("CHANGED");
    project.write("own.yaml", format!("bindings: [rest]\n{GET_UNKNOWN}"));
    snapshot(&project, &agent, "--scenarios own.yaml")
        .exits(3)
        .omits("GONE");
}

#[test]
fn the_committed_sample_still_compares_however_it_is_saved() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let (text, only) = (
        sample("send.rest.snapshot"),
        "--only wire/send --binding rest",
    );
    project.write(SEND, &text);
    snapshot(&project, &agent, only).exits(0);
    snapshot(&project, &Agent::answering(CURT), only).exits(1);
    fs::remove_file(project.path(SEND)).unwrap();
    let windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    for saved in [windows, text.replace('\n', "\r")] {
        project.write("snapshots/Wire/Send.REST.SNAPSHOT", saved);
        snapshot(&project, &agent, only).exits(0);
    }
}

#[test]
fn the_signature_of_a_url_is_left_out() {
    let signed = |signature| {
        Agent::answering(&format!(
            "see https://files.example/a?e=1&X-Amz-Signature={signature} now"
        ))
    };
    let project = recorded(&signed("abc"), "--only wire/send");
    assert!(
        project
            .read(SEND)
            .contains("see https://files.example/a?<signature> now")
    );
    snapshot(&project, &signed("xyz"), "--only wire/send").exits(0);
}

#[test]
fn a_newer_or_foreign_file_is_refused_and_kept() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let newer = sample("send.rest.snapshot").replace("formatVersion: 1", "formatVersion: 3");
    for (text, cause) in [
        (&*newer, "upgrade a2a-tck"),
        ("my notes", "does not start as a snapshot"),
    ] {
        project.write(SEND, text);
        snapshot(&project, &agent, "--update").exits(2).says(cause);
        assert_eq!(project.read(SEND), text);
    }
}
