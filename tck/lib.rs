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

mod check;
mod cli;
mod client;
mod explore;
mod files;
mod harness;
mod http;
mod protocol;
pub mod report;
mod runner;
mod settings;
pub mod snapshot;
mod suite;
mod traffic;

pub use a2a_tck_schemas::{Binding, Version};
pub use cli::command_line;
pub use files::FileError;
pub use harness::Harness;
pub use protocol::card::CardKeys;
pub use report::baseline::Baseline;
pub use runner::{plan::MessageEstimate, run::Run};
pub use settings::{CardSource, Credentials, Mapping, Settings, SettingsError};
pub use suite::{Level, Profile, Rule, Scenario, Suite, SuiteError};
pub use traffic::Caller;
