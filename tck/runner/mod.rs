//! Runs scenarios against an agent: the only part of the kit that decides what to send.

mod card_steps;
mod client;
pub(crate) mod discover;
mod guard;
mod mappings;
pub(crate) mod plan;
mod preflight;
mod prompt;
mod reads;
mod request;
pub(crate) mod run;
mod scenario;
mod scheduler;
mod session;
mod setup;
mod stall;
mod tasks;
mod unknown_id;
mod view;
mod wait;
mod webhooks;

pub(crate) use self::{prompt::HARMLESS, session::Session};
