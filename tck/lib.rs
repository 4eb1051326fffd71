//! A conformance kit for the Agent2Agent (A2A) protocol 1.0.1.
//!
//! Most people run the `a2a-tck` command. This library puts the same checks into Rust tests:
//!
//! - [`Harness`] makes a test of each check, for `cargo test` and `cargo nextest`.
//! - [`snapshot::Recorder`] gives an agent's wire output as stable text, for `insta`.
//! - [`Run`] plays a [`Suite`] and gives a [`report::Report`] to make your own assertions on.
//!
//! Each starts from [`Settings`], which say how to reach the agent.

#![warn(missing_docs, unnameable_types, unreachable_pub)]

mod baseline;
mod card;
mod cli;
mod client;
mod discover;
mod drive;
mod exchange;
mod explore;
mod files;
mod halt;
mod harness;
mod host;
mod json;
mod judge;
mod model;
mod net;
mod plan;
pub mod report;
mod run;
mod secrets;
mod settings;
pub mod snapshot;
mod suite;
mod task;
mod transcript;
mod trouble;
mod wire;

pub use a2a_tck_schemas::Binding;
pub use baseline::Baseline;
pub use card::CardKeys;
pub use cli::command_line;
pub use exchange::Caller;
pub use files::FileError;
pub use harness::Harness;
pub use plan::MessageEstimate;
pub use run::Run;
pub use settings::{CardSource, Credentials, Mapping, Settings, SettingsError};
pub use suite::{Level, Profile, Rule, Scenario, Suite, SuiteError};
