//! The fields that a step's result can have, so that a template that names another is refused.

use a2a_tck_schemas::{Operation, descriptor};
use prost_reflect::MessageDescriptor;

use super::Action;
use crate::protocol::model::message_of;

/// What a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Any,
    /// A task or a message.
    Given,
    Reply(Operation),
    OpenStream,
    Webhook,
}

/// Each field's name, and its type if that is a message of the protocol.
type Fields = Vec<(String, Option<MessageDescriptor>)>;

impl Shape {
    pub(super) fn of(action: &Action) -> Self {
        match action {
            Action::Given(_) => Self::Given,
            Action::Call(call) => Self::Reply(call.operation),
            Action::Open(_) => Self::OpenStream,
            Action::Webhook => Self::Webhook,
            _ => Self::Any,
        }
    }

    /// The first name in a path that is no field, and the names that could stand there. Only the
    /// plain names and indexes at the path's start are looked at.
    pub(super) fn impossible_field(self, path: &str) -> Option<(&str, Vec<String>)> {
        let mut fields = self.fields()?;
        for segment in path.strip_prefix('.')?.split('.') {
            let (name, index) = segment.split_once('[').unwrap_or((segment, ""));
            if name.is_empty() || name == "*" {
                return None;
            }
            let Some((_, inner)) = fields.iter().find(|(known, _)| known == name) else {
                return Some((name, fields.into_iter().map(|(known, _)| known).collect()));
            };
            if !index
                .chars()
                .all(|c| c.is_ascii_digit() || "-*]".contains(c))
            {
                return None;
            }
            fields = fields_of(inner.as_ref()?);
        }
        None
    }

    fn fields(self) -> Option<Fields> {
        let named = |fields: &[(&str, &str)]| {
            let typed = |&(name, kind): &(&str, &str)| (name.to_owned(), descriptor::message(kind));
            fields.iter().map(typed).collect::<Fields>()
        };
        Some(match self {
            Self::Any => return None,
            Self::Given => ["Task", "Message"]
                .into_iter()
                .filter_map(descriptor::message)
                .flat_map(|it| fields_of(&it))
                .collect(),
            Self::Webhook => named(&[("url", ""), ("deliveries", "StreamResponse")]),
            Self::Reply(operation) if !operation.streams() => [
                fields_of(&operation.response()),
                named(&[("error", ""), ("pages", "")]),
            ]
            .concat(),
            Self::Reply(_) | Self::OpenStream => named(&[
                ("task", "Task"),
                ("message", "Message"),
                ("events", "StreamResponse"),
                ("updates", "StreamResponse"),
                ("eventIds", ""),
                ("error", ""),
            ]),
        })
    }
}

fn fields_of(message: &MessageDescriptor) -> Fields {
    let typed = |field: prost_reflect::FieldDescriptor| {
        let inner = if field.is_map() {
            None
        } else {
            message_of(&field)
        };
        (field.json_name().to_owned(), inner)
    };
    message.fields().map(typed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_field_that_no_reply_can_have_is_refused() {
        let sent = Shape::Reply(Operation::SendMessage);
        for (shape, path, impossible) in [
            (sent, ".id", Some("id")),
            (sent, ".task.history[-1].text", Some("text")),
            (Shape::Given, ".task.id", Some("task")),
            (Shape::OpenStream, ".events[0].status", Some("status")),
            (sent, ".task.history[0].parts[*].data.anything", None),
            (sent, ".task.artifacts[?@.name == 'a.b'].parts", None),
            (sent, "..id", None),
            (sent, ".error.name", None),
            (Shape::Given, ".messageId", None),
        ] {
            assert_eq!(
                shape.impossible_field(path).map(|it| it.0),
                impossible,
                "{path}"
            );
        }
    }
}
