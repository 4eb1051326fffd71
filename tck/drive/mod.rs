//! Plays scenarios against an agent: the only part of the kit that sends and waits.

mod card_steps;
mod conclusion;
mod convention;
mod conversation;
mod fallbacks;
mod flight;
mod given;
mod greeting;
mod link;
mod opening;
mod paging;
mod player;
mod polling;
mod premises;
mod prompt;
mod receiver;
mod request;
mod retries;
mod session;
mod shared;
mod unknown_id;
mod view;
mod vigil;
mod waiting_steps;
mod watch;
mod webhook_steps;

pub(crate) use self::{
    player::{Played, play},
    prompt::HARMLESS,
    session::Session,
    view::without_others_tasks,
};
