//! The answer to a call, in terms that all bindings share.

use std::sync::Arc;

use a2a_tck_schemas::{Operation, model::*};
use futures_util::stream::BoxStream;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::failure::Failure;

pub(crate) enum Answer {
    One(Reply),
    Stream(Events),
}

pub(crate) type Events = BoxStream<'static, Result<Event, Failure>>;

#[derive(Clone)]
pub(crate) struct Event {
    /// What `Last-Event-ID` takes to resume after this event.
    pub id: Option<u64>,
    pub body: Reply,
    /// Whether this is an update after which the stream closes.
    pub ends_stream: bool,
}

impl Event {
    /// An event that has no id, and is not such an update.
    pub(crate) fn of(body: Reply) -> Self {
        Self {
            id: None,
            body,
            ends_stream: false,
        }
    }
}

/// A response message, or an event of a stream.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Reply {
    Sent(Box<SendMessageResponse>),
    Event(Arc<StreamResponse>),
    Wrapped(Wrapped),
    Task(Arc<Task>),
    Tasks(ListTasksResponse),
    Config(Box<TaskPushNotificationConfig>),
    Configs(ListTaskPushNotificationConfigsResponse),
    Card(Box<AgentCard>),
    Empty {},
    /// A reply that a quirk or a fault has edited, and that may no longer fit its type.
    Edited(Value),
}

impl Reply {
    /// The task as the reply to a message, or as an event.
    pub(crate) fn wrapping(task: Arc<Task>) -> Self {
        Self::Wrapped(Wrapped { task })
    }

    /// The reply to `operation` that this JSON stands for, if protobuf can express it.
    pub(crate) fn typed(operation: Operation, json: &Value) -> Option<Self> {
        fn read<T: DeserializeOwned>(json: &Value) -> Option<T> {
            T::deserialize(json).ok()
        }
        Some(match operation {
            Operation::SendMessage => Self::Sent(read(json)?),
            Operation::SendStreamingMessage | Operation::SubscribeToTask => {
                Self::Event(read(json)?)
            }
            Operation::GetTask | Operation::CancelTask => Self::Task(read(json)?),
            Operation::ListTasks => Self::Tasks(read(json)?),
            Operation::CreateTaskPushNotificationConfig
            | Operation::GetTaskPushNotificationConfig => Self::Config(read(json)?),
            Operation::ListTaskPushNotificationConfigs => Self::Configs(read(json)?),
            Operation::DeleteTaskPushNotificationConfig => Self::Empty {},
            Operation::GetExtendedAgentCard => Self::Card(read(json)?),
        })
    }

    pub(crate) fn as_proto(&self) -> &dyn Proto {
        match self {
            Self::Sent(it) => &**it,
            Self::Event(it) => &**it,
            Self::Wrapped(it) => it,
            Self::Task(it) => &**it,
            Self::Tasks(it) => it,
            Self::Config(it) => &**it,
            Self::Configs(it) => it,
            Self::Card(it) => &**it,
            Self::Empty {} | Self::Edited(_) => &(),
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        json!(self)
    }

    /// The task that the reply shows, if it shows exactly one.
    pub(crate) fn task(&self) -> Option<&Task> {
        match self {
            Self::Task(task) | Self::Wrapped(Wrapped { task }) => Some(task),
            Self::Sent(sent) => match &sent.payload {
                Some(send_message_response::Payload::Task(task)) => Some(task),
                _ => None,
            },
            Self::Event(event) => match &event.payload {
                Some(stream_response::Payload::Task(task)) => Some(task),
                _ => None,
            },
            _ => None,
        }
    }
}

/// A protobuf message of any type.
pub(crate) trait Proto {
    fn size(&self) -> usize;
    fn append_to(&self, bytes: &mut Vec<u8>);
}

impl<M: prost::Message> Proto for M {
    fn size(&self) -> usize {
        self.encoded_len()
    }

    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.encode_raw(bytes);
    }
}

/// A `SendMessageResponse` or a `StreamResponse` that shares its task with the store.
#[derive(Clone, Serialize)]
pub(crate) struct Wrapped {
    task: Arc<Task>,
}

impl Wrapped {
    /// The number of `task` in both messages.
    const FIELD: u32 = 1;
}

impl Proto for Wrapped {
    fn size(&self) -> usize {
        prost::encoding::message::encoded_len(Self::FIELD, &*self.task)
    }

    fn append_to(&self, bytes: &mut Vec<u8>) {
        prost::encoding::message::encode(Self::FIELD, &*self.task, bytes);
    }
}
