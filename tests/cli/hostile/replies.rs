//! Each bad reply ends in no pass, no panic, and a message that names its cause.

use std::{process::Stdio, thread};

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::{
    Place,
    bad_reply::BadReply::{self, *},
    misbehaving,
    server::Server,
    webhooks,
};
use crate::support::{Project, Ran, items};

/// With the words that name its cause on JSON, and those on gRPC.
const BAD_REPLIES: [(BadReply, &str, &str); 13] = [
    (Hang, "timed out", "timed out"),
    (Drip, "timed out", "timed out"),
    (Stall, "timed out", "timed out"),
    (Flood, "larger than 32 MiB", "larger than 32 MiB"),
    (Reset, "was cut", "was cut"),
    (RedirectLoop, "redirect", "redirect"),
    (Nest, "levels deep", "levels deep"),
    (Bomb, "gzip", "larger than 32 MiB"),
    (BadUtf8, "invalid unicode", "UTF-8"),
    (DuplicateKeys, "duplicate key", "bytes that are no"),
    (HugeHeader, "too large", "was cut"),
    (Files(300_000), "too large to fit", "too large to fit"),
    (Details(300_000), "too large to fit", "was cut"),
];

/// Runs scenarios, and gives the report of a run that did not pass.
fn report(server: &Server, options: &str) -> Value {
    let ran = Project::new().run(&format!(
        "--target {} --report json=- {options}",
        server.url
    ));
    assert!(matches!(ran.code, Some(1 | 3)), "{options}: {}", ran.text());
    ran.omits("panicked").json()
}

fn assert_named(bad_reply: BadReply, place: Place, scenario: &str, causes: [&str; 2]) {
    let options = format!(
        "--scenarios team.yaml --only {scenario} {}",
        bad_reply.timeout_options()
    );
    let report = report(&misbehaving(bad_reply, place), &options);
    // On a busy machine even the card may be late.
    if report["problem"].to_string().contains(causes[0]) {
        return;
    }
    assert_eq!(
        items(&report["results"]).len(),
        3,
        "{bad_reply:?} {place:?}: {report:#}"
    );
    for result in items(&report["results"]) {
        let cause = causes[usize::from(result["binding"] == "grpc")];
        let said = format!("{} {}", result["reason"], result["findings"]);
        assert!(
            said.contains(cause),
            "{bad_reply:?} {place:?} on {}: {said}",
            result["binding"]
        );
    }
}

fn assert_all_named(place: Place, scenario: &str) {
    for (bad_reply, on_json, on_grpc) in BAD_REPLIES {
        // A card is unpacked, though the kit asks for no compression.
        let is_unpacked = bad_reply == Bomb && matches!(place, Place::Card);
        let on_json = if is_unpacked { on_grpc } else { on_json };
        assert_named(bad_reply, place, scenario, [on_json, on_grpc]);
    }
}

#[test]
fn at_the_card() {
    assert_all_named(Place::Card, "team/greeting");
}

#[test]
fn at_every_operation() {
    assert_all_named(Place::Everywhere, "team/greeting");
}

#[test]
fn at_streams_alone() {
    let place = Place::Only(Operation::SendStreamingMessage);
    assert_all_named(place, "team/manners");
    assert_named(StreamForEver, place, "team/manners", ["timed out"; 2]);
    assert_named(
        FloodEvents(150),
        place,
        "team/manners",
        ["too large to fit"; 2],
    );
}

#[test]
fn paging_for_ever_is_given_up() {
    let server = misbehaving(PageForEver, Place::Only(Operation::ListTasks));
    assert!(
        report(&server, "--only list --binding grpc")["causes"]
            .to_string()
            .contains("more than 50 pages")
    );
}

#[test]
fn a_target_that_never_answers_gets_one_call_on_each_binding() {
    let server = misbehaving(Hang, Place::Everywhere);
    let report = report(&server, "--timeout 2s --skip card");
    assert!(
        server
            .calls
            .lock()
            .iter()
            .filter(|it| it.operation.is_some())
            .count()
            <= 3
    );
    assert_eq!(items(&report["causes"]).len(), 1, "{:#}", report["causes"]);
}

#[test]
fn an_agent_that_dies_is_reported_once_with_its_last_requests() {
    let (project, (doomed, is_doomed)) = (Project::new(), std::sync::mpsc::channel());
    let mut server = Server::start(Fixture::builder(), move |call, _| {
        (call.operation == Some(Operation::CancelTask)).then(|| {
            doomed.send(()).unwrap();
            Hang.answer(call)
        })
    });
    let mut command = project.command(&format!("--target {} --report json=-", server.url));
    let kit = thread::spawn(move || Ran::of(command.stdin(Stdio::null())));
    is_doomed.recv().unwrap();
    server.die();
    let report = kit.join().unwrap().exits(3).json();
    let [cause] = items(&report["causes"]) else {
        panic!("{:#}", report["causes"])
    };
    let statement = cause["statement"].as_str().unwrap();
    assert!(
        statement.contains("stopped answering") && statement.contains("It last answered"),
        "{statement}"
    );
}

#[test]
fn a_webhook_call_past_a_limit_is_named() {
    let server = webhooks::flooding(300_000);
    let report = report(
        &server,
        "--only push/delivery-to-created-configs --binding jsonrpc",
    );
    let causes = report["causes"].to_string();
    assert!(causes.contains("a webhook call passed a limit"), "{causes}");
}

#[test]
fn a_flood_of_webhooks_does_not_stop_the_run() {
    let server = webhooks::flooding(1);
    let report = report(&server, "--only push --binding jsonrpc");
    assert!(
        report["causes"].to_string().contains("webhook"),
        "{:#}",
        report["causes"]
    );
}
