//! A broken target cannot break the kit.

mod discovery;
mod fuzz;
mod grpc;
mod guest;
mod large;
mod measure;
mod misdeed;
mod queue;
mod replies;
mod reply;
pub mod server;
mod webhooks;

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Operation;

use self::{
    misdeed::Misdeed,
    server::{Form, Server},
};

/// Which requests a misdeed answers.
#[derive(Debug, Clone, Copy)]
enum Place {
    Card,
    Everywhere,
    Only(Operation),
}

fn misbehaving(misdeed: Misdeed, place: Place) -> Server {
    Server::start(Fixture::builder(), move |call, _| {
        let is_here = match place {
            Place::Card => call.form == Form::Card,
            Place::Everywhere => call.form != Form::Card,
            Place::Only(operation) => call.operation == Some(operation),
        };
        is_here.then(|| misdeed.commit(call))
    })
}

/// The binary under test. By hand, `KIT` names a release build.
fn kit() -> String {
    std::env::var("KIT").unwrap_or(crate::support::BINARY.to_owned())
}
