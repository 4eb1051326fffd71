//! A conformance kit for the Agent2Agent (A2A) protocol 1.0.1.
//!
//! A [`Suite`] of scenarios is planned for an agent with [`Run::prepare`], and
//! [`Run::execute`] plays it and gives a [`report::Report`].

#![warn(missing_docs)]

mod baseline;
mod binding;
mod client;
mod discover;
mod drive;
mod exchange;
pub mod explore;
pub mod files;
pub mod harness;
mod json;
mod judge;
mod model;
mod net;
mod plan;
pub mod report;
mod run;
mod settings;
pub mod snapshot;
mod suite;
mod task;
mod transcript;
mod trouble;
mod wire;

pub use baseline::Baseline;
pub use binding::Binding;
pub use client::ClientRun;
pub use discover::card_answers;
pub use exchange::Caller;
pub use judge::CardKeys;
pub use plan::MessageEstimate;
pub use run::Run;
pub use settings::{
    CardSource, Credentials, Mapping, REMOTE_MESSAGE_LIMIT, Settings, SettingsError,
};
pub use suite::{Behaviour, Level, Profile, Rule, Scenario, Suite, SuiteError, Unobservable};
