//! A deterministic, in-memory [Agent2Agent](https://a2a-protocol.org) (A2A) agent for tests. It
//! serves version 1.0 on JSON-RPC, HTTP+JSON and gRPC, and version 0.3 on JSON-RPC.
//!
//! ```
//! use a2a_tck_fixture::Fixture;
//!
//! # #[tokio::main] async fn main() -> Result<(), a2a_tck_fixture::Error> {
//! let fixture = Fixture::builder()
//!     .script("rules: [{ when: { contains: weather }, reply: It is sunny. }]")
//!     .start()
//!     .await?;
//! fixture.add_trouble("{ operation: SendMessage, retryAfter: 1, times: 1 }")?;
//!
//! // Point the client under test at `fixture.url()`, then see what it sent.
//! for request in fixture.journal().requests {
//!     assert_eq!(request.header("A2A-Version"), Some("1.0"));
//! }
//! # Ok(()) }
//! ```
//!
//! A request goes one way: the server reads it, a binding decodes it, quirks and faults may edit
//! it, and the service answers it from the store, which scripts fill.

#![deny(missing_docs, unreachable_pub)]

mod agent;
mod background;
mod binding;
mod budget;
mod call;
mod card;
mod clock;
mod connection;
mod edits;
mod error;
mod failure;
mod fixture;
mod handle;
mod hosts;
mod http_util;
mod id;
mod journal;
mod limits;
mod oauth;
mod options;
mod paths;
mod recent;
mod reply;
mod script;
mod security;
mod server;
mod service;
mod setup;
mod signature;
mod size;
mod store;
mod template;
mod tls;
mod v0_3;
mod webhook;

pub use a2a_tck_schemas::{Binding, Version};

pub use crate::{
    clock::Clock,
    edits::{Entry, faults, quirks},
    error::Error,
    fixture::{Builder, Fixture},
    handle::AgentHandle,
    journal::{Chunk, End, Event, Outcome, Request, Requests, Response, WebhookAttempt},
    oauth::OAuthEndpoint,
    script::SCRIPT_SCHEMA,
    security::credentials,
    setup::Urls,
    signature::card_key,
};
