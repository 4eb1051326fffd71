//! A call and its answer, in terms that all bindings share.

use std::sync::Arc;

use a2a_tck_schemas::{
    ErrorKind, Operation,
    model::*,
    protojson::{self, Mismatch},
};
use bytes::Bytes;
use futures_util::stream::BoxStream;
use http::{HeaderMap, header::AsHeaderName};
use prost::Message as _;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{binding::Binding, failure::Failure};

#[derive(Clone)]
pub(crate) struct Call {
    pub binding: Binding,
    /// What is asked for, or why that cannot be told.
    pub operation: Result<Operation, Failure>,
    pub params: Params,
    pub parameters: Parameters,
}

/// The service parameters (3.2.6): headers or gRPC metadata, and the query.
#[derive(Clone, Default)]
pub(crate) struct Parameters {
    pub headers: HeaderMap,
    pub query: String,
}

impl Parameters {
    pub(crate) fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The items of a header that holds a list, and may be repeated.
    pub(crate) fn list(
        &self,
        name: impl AsHeaderName,
        separator: char,
    ) -> impl Iterator<Item = &str> {
        let values = self
            .headers
            .get_all(name)
            .into_iter()
            .filter_map(|it| it.to_str().ok());
        values
            .flat_map(move |it| it.split(separator))
            .map(str::trim)
    }

    pub(crate) fn query(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, it)| it.into_owned())
    }
}

/// A request message that has not been parsed yet.
#[derive(Clone)]
pub(crate) enum Params {
    Json(Bytes),
    Value(Value),
    Proto(Bytes),
    Unreadable(Failure),
}

impl Params {
    pub(crate) fn empty() -> Self {
        Self::Json(Bytes::from_static(b"{}"))
    }

    fn parse<T: DeserializeOwned + prost::Message + Default>(&self) -> Result<T, Failure> {
        let invalid = |Mismatch { path, problem }| {
            Failure::invalid(if path == "." { "params" } else { &path }, problem)
        };
        match self {
            Self::Json(bytes) => protojson::from_slice(bytes).map_err(invalid),
            Self::Value(value) => protojson::from_value(value).map_err(invalid),
            // From a slice, so that a stored part does not keep the whole body alive.
            Self::Proto(bytes) => {
                T::decode(&**bytes).map_err(|it| Failure::new(ErrorKind::InvalidParams, it))
            }
            Self::Unreadable(failure) => Err(failure.clone()),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Request {
    Send(Box<SendMessageRequest>),
    GetTask(GetTaskRequest),
    ListTasks(ListTasksRequest),
    Cancel(CancelTaskRequest),
    Subscribe(SubscribeToTaskRequest),
    CreateConfig(TaskPushNotificationConfig),
    GetConfig(GetTaskPushNotificationConfigRequest),
    ListConfigs(ListTaskPushNotificationConfigsRequest),
    DeleteConfig(DeleteTaskPushNotificationConfigRequest),
    ExtendedCard(GetExtendedAgentCardRequest),
}

impl Call {
    pub(crate) fn request(&self) -> Result<Request, Failure> {
        let params = &self.params;
        Ok(match self.operation.clone()? {
            Operation::SendMessage | Operation::SendStreamingMessage => {
                Request::Send(params.parse()?)
            }
            Operation::GetTask => Request::GetTask(params.parse()?),
            Operation::ListTasks => Request::ListTasks(params.parse()?),
            Operation::CancelTask => Request::Cancel(params.parse()?),
            Operation::SubscribeToTask => Request::Subscribe(params.parse()?),
            Operation::CreateTaskPushNotificationConfig => Request::CreateConfig(params.parse()?),
            Operation::GetTaskPushNotificationConfig => Request::GetConfig(params.parse()?),
            Operation::ListTaskPushNotificationConfigs => Request::ListConfigs(params.parse()?),
            Operation::DeleteTaskPushNotificationConfig => Request::DeleteConfig(params.parse()?),
            Operation::GetExtendedAgentCard => Request::ExtendedCard(params.parse()?),
        })
    }

    /// The params as JSON. JSON is not repaired on the way, and protobuf takes its ProtoJSON form.
    pub(crate) fn params_as_json(&self) -> Option<Value> {
        match &self.params {
            Params::Json(bytes) => serde_json::from_slice(bytes).ok(),
            Params::Value(value) => Some(value.clone()),
            Params::Proto(_) => serde_json::to_value(self.request().ok()?).ok(),
            Params::Unreadable(_) => None,
        }
    }
}

impl Request {
    pub(crate) fn tenant(&self) -> &str {
        match self {
            Self::Send(it) => &it.tenant,
            Self::GetTask(it) => &it.tenant,
            Self::ListTasks(it) => &it.tenant,
            Self::Cancel(it) => &it.tenant,
            Self::Subscribe(it) => &it.tenant,
            Self::CreateConfig(it) => &it.tenant,
            Self::GetConfig(it) => &it.tenant,
            Self::ListConfigs(it) => &it.tenant,
            Self::DeleteConfig(it) => &it.tenant,
            Self::ExtendedCard(it) => &it.tenant,
        }
    }
}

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
}

/// A response message, or an event of a stream.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Reply {
    Sent(Box<SendMessageResponse>),
    Event(Arc<StreamResponse>),
    Task(Box<Task>),
    Tasks(ListTasksResponse),
    Config(Box<TaskPushNotificationConfig>),
    Configs(ListTaskPushNotificationConfigsResponse),
    Card(Box<AgentCard>),
    Empty {},
    /// A reply that a quirk or a fault has edited, and that may no longer fit its type.
    Edited(Value),
}

impl Reply {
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

    pub(crate) fn to_proto(&self) -> Vec<u8> {
        match self {
            Self::Sent(it) => it.encode_to_vec(),
            Self::Event(it) => it.encode_to_vec(),
            Self::Task(it) => it.encode_to_vec(),
            Self::Tasks(it) => it.encode_to_vec(),
            Self::Config(it) => it.encode_to_vec(),
            Self::Configs(it) => it.encode_to_vec(),
            Self::Card(it) => it.encode_to_vec(),
            Self::Empty {} | Self::Edited(_) => Vec::new(),
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        json!(self)
    }

    /// The task that the reply shows, if it shows exactly one.
    pub(crate) fn task(&self) -> Option<&Task> {
        match self {
            Self::Task(task) => Some(task),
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
