//! The Agent2Agent (A2A) protocol 1.0.1 as data: the wire model, its JSON Schema, and the method
//! and error tables. The runner and the fixture of `a2a-tck` share these, and the [`yaml`]
//! reader.
//!
//! ```
//! use a2a_tck_schemas::{ErrorKind, Operation, model::GetTaskRequest, protojson};
//!
//! assert_eq!(Operation::GetTask.path(), "/tasks/{id}");
//! assert_eq!(ErrorKind::TaskNotFound.jsonrpc_code(), -32001);
//!
//! let request: GetTaskRequest = protojson::from_slice(br#"{"id": "t", "history_length": "2"}"#)?;
//! assert_eq!(request.history_length, Some(2));
//! # Ok::<(), protojson::Mismatch>(())
//! ```

#![deny(missing_docs, unreachable_pub)]

mod binding;
pub mod descriptor;
mod error;
pub mod json_schema;
pub mod model;
mod one_or_many;
mod operation;
pub mod protojson;
mod version;
pub mod yaml;

pub use binding::{Binding, header, media_type};
pub use error::{ERROR_DOMAIN, ERROR_INFO_TYPE, ErrorKind, GrpcCode};
pub use operation::Operation;
pub use version::Version;

/// The protocol version on the wire: major and minor, with no patch number.
pub const PROTOCOL_VERSION: &str = "1.0";

/// Where an agent publishes its card (8.2).
pub const CARD_PATH: &str = "/.well-known/agent-card.json";
