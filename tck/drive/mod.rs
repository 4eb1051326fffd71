//! Plays scenarios against an agent: the only part of the kit that sends and waits.

mod card_steps;
mod conclusion;
mod conversation;
mod flight;
mod given;
mod greeting;
mod link;
mod opening;
mod player;
mod polling;
mod prompt;
mod receiver;
mod request;
mod session;
mod unknown_id;
mod view;
mod waiting_steps;
mod watch;
mod webhook_steps;

pub(crate) use self::{
    player::{Played, play},
    prompt::HARMLESS,
    session::Session,
    view::without_others_tasks,
};
