//! A broken target cannot break the kit.

mod bad_reply;
mod causes;
mod discovery;
mod fuzz;
mod grpc;
mod guest;
mod large;
mod measure;
mod queue;
mod replies;
pub mod reply;
pub mod server;
mod webhooks;

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::{Binding, Operation};

use self::{bad_reply::BadReply, server::Server};

/// Which requests a bad reply answers.
#[derive(Debug, Clone, Copy)]
enum Place {
    Card,
    Everywhere,
    Only(Operation),
}

fn misbehaving(bad_reply: BadReply, place: Place) -> Server {
    Server::start(Fixture::builder(), move |call, _| {
        let is_here = match place {
            Place::Card => call.binding == Binding::Card,
            Place::Everywhere => call.binding != Binding::Card,
            Place::Only(operation) => call.operation == Some(operation),
        };
        is_here.then(|| bad_reply.answer(call))
    })
}

/// The binary under test. By hand, `KIT` names a release build.
fn kit() -> String {
    std::env::var("KIT").unwrap_or(crate::support::BINARY.to_owned())
}
