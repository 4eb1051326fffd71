//! Runs scenarios against an agent: the only part of the kit that decides what to send.

mod attempt;
mod card_steps;
mod causes;
mod client;
pub(crate) mod discover;
mod guard;
mod head_start;
mod listing;
mod mappings;
pub(crate) mod plan;
mod preflight;
mod prompt;
mod reads;
mod reply;
mod request;
pub(crate) mod run;
mod scenario;
mod scheduler;
mod session;
mod setup;
mod shared;
mod stall;
mod tasks;
mod unknown_id;
mod variants;
mod view;
mod wait;
mod webhooks;

pub(crate) use self::{prompt::HARMLESS, session::Session};
