//! Plays scenarios against an agent: the only part of the kit that sends and waits.

mod card_steps;
mod conclusion;
mod convention;
mod conversation;
pub(crate) mod discover;
mod fallbacks;
mod flight;
mod given;
mod greeting;
mod link;
mod opening;
mod paging;
pub(crate) mod plan;
mod player;
mod polling;
mod premises;
mod prompt;
mod request;
mod retries;
pub(crate) mod run;
mod session;
mod shared;
mod unknown_id;
mod view;
mod vigil;
mod waiting_steps;
mod watch;
mod webhook_steps;

pub(crate) use self::{player::play, prompt::HARMLESS, session::Session};
