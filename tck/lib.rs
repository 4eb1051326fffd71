//! A conformance kit for the Agent2Agent (A2A) protocol, versions 1.0 and 0.3.
//!
//! Most people run the `a2a-tck` command. This library puts the same checks into Rust tests:
//!
//! - [`Harness`] makes a test of each check, for `cargo test` and `cargo nextest`.
//! - [`snapshot::Recorder`] gives an agent's wire output as stable text, for `insta`.
//! - [`Run`] runs a [`Suite`] and gives a [`report::Report`] to make your own assertions on.
//!
//! Each starts from [`Settings`], which say how to reach the agent.

#![warn(missing_docs, unnameable_types, unreachable_pub)]

mod check;
mod cli;
mod client;
mod error;
mod explore;
mod files;
mod harness;
mod http;
mod printable;
mod protocol;
mod proxy;
pub mod report;
mod runner;
mod settings;
pub mod snapshot;
mod suite;
mod traffic;

pub use a2a_tck_schemas::{Binding, Version};
pub use cli::command_line;
pub use error::SettingsError;
pub use files::FileError;
pub use harness::Harness;
pub use protocol::card::CardKeys;
pub use report::baseline::Baseline;
pub use runner::{plan::MessageEstimate, run::Run};
pub use settings::{CardSource, Credentials, Mapping, OAuthClient, Profile, Settings, TokenSource};
pub use suite::{Level, Rule, Scenario, Suite, SuiteError};
pub use traffic::Caller;
