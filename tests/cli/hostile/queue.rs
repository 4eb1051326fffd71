//! An agent that works on one message at a time.

use std::{sync::Arc, time::Duration};

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Operation;
use futures_util::stream;
use tokio::{sync::Mutex, time::sleep};

use super::server::Server;
use crate::support::Project;

#[test]
fn waiting_behind_earlier_messages_is_no_timeout() {
    let worker = Arc::new(Mutex::new(()));
    let server = Server::start(Fixture::builder(), move |call, _| {
        let (worker, reply) = (worker.clone(), call.task(("COMPLETED", 3), b""));
        let work = async move {
            let _busy = worker.lock().await;
            sleep(Duration::from_millis(150)).await;
            reply
        };
        (call.operation == Some(Operation::SendMessage)).then(|| call.reply(stream::once(work)))
    });
    let project = Project::new();
    let scenario = |number| format!("---\nid: queue/{number}\nsteps: [call: SendMessage]\n");
    project.write("queue.yaml", String::from_iter((0..40).map(scenario)));
    let options = "--scenarios queue.yaml --only queue --binding rest --task-timeout 3s";
    project
        .run(&format!("--target {} {options}", server.url))
        .exits(0);
}
