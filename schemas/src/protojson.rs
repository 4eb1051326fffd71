//! Reading the [typed model](crate::model) from JSON, with errors that name the field.
//!
//! As ProtoJSON allows, a reader takes snake_case names, `"10"` for a number, an integer for an
//! enum, `null` for an absent field and either base64 alphabet. It ignores unknown fields.

pub(crate) mod codec;
pub(crate) mod message;

use serde::{Deserializer, de::DeserializeOwned};
use serde_json::Value;

/// JSON that is not the message that it should be.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {problem}")]
pub struct Mismatch {
    /// The field, such as `message.parts[0].raw`, or `.` for the whole value.
    pub path: String,
    /// What is wrong there.
    pub problem: String,
}

/// Reads a message from JSON text.
pub fn from_slice<T: DeserializeOwned>(json: &[u8]) -> Result<T, Mismatch> {
    serde_json::from_slice(json)
        .map_err(|error| locate::<T>(&mut serde_json::Deserializer::from_slice(json), &error))
}

/// Reads a message from a JSON value.
pub fn from_value<T: DeserializeOwned>(json: &Value) -> Result<T, Mismatch> {
    T::deserialize(json).map_err(|error| locate::<T>(json, &error))
}

/// Tracking the path is slow, so it takes a second pass that only bad input pays for.
fn locate<'de, T: DeserializeOwned>(
    json: impl Deserializer<'de>,
    error: &serde_json::Error,
) -> Mismatch {
    let tracked = serde_path_to_error::deserialize::<_, T>(json).err();
    let problem = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    Mismatch {
        path: tracked.map_or_else(|| ".".to_owned(), |it| it.path().to_string()),
        problem: problem.trim_end_matches(&position).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use prost::Message as _;
    use serde_json::json;

    use super::*;
    use crate::model::{ListTasksRequest, ListTasksResponse, Message, SendMessageRequest};

    #[test]
    fn lenient_forms_read_as_the_canonical_one() {
        let lenient = json!({
            "page_size": "10", "historyLength": 2.0, "status": 3, "contextId": null, "later": [1],
            "statusTimestampAfter": "2026-01-01T01:00:00+01:00",
        });
        let request: ListTasksRequest = from_value(&lenient).unwrap();
        let canonical = json!({
            "pageSize": 10, "historyLength": 2, "status": "TASK_STATE_COMPLETED",
            "statusTimestampAfter": "2026-01-01T00:00:00.000Z",
        });
        assert_eq!(json!(request), canonical);
    }

    #[test]
    fn a_message_survives_protobuf() {
        let json = json!({
            "messageId": "m", "role": "ROLE_USER", "metadata": { "a": [1, 2.5, null, {}] },
            "parts": [{ "data": null }, { "raw": "+/8=" }, { "text": "" }, { "data": { "n": 42 } }],
        });
        let bytes = from_value::<Message>(&json).unwrap().encode_to_vec();
        assert_eq!(json!(Message::decode(bytes.as_slice()).unwrap()), json);
    }

    #[test]
    fn required_fields_are_written_at_their_defaults() {
        let empty = json!({ "tasks": [], "nextPageToken": "", "pageSize": 0, "totalSize": 0 });
        assert_eq!(json!(ListTasksResponse::default()), empty);
    }

    #[test]
    fn a_mismatch_names_its_field() {
        for (json, path) in [
            (r#"{"message":[]}"#, "message"),
            (r#"{"message":{"role":"user"}}"#, "message.role"),
            (
                r#"{"message":{"parts":[{"raw":"!"}]}}"#,
                "message.parts[0].raw",
            ),
            (
                r#"{"message":{"parts":[{"text":"a","url":"b"}]}}"#,
                "message.parts[0]",
            ),
            (
                r#"{"configuration":{"historyLength":1.5}}"#,
                "configuration.historyLength",
            ),
            (r#"{"metadata":"x"}"#, "metadata"),
        ] {
            let mismatch = from_slice::<SendMessageRequest>(json.as_bytes()).unwrap_err();
            assert_eq!(mismatch.path, path, "{json}");
        }
    }
}
