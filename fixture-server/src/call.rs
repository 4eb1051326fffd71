//! A call, in terms that all bindings share.

use std::borrow::Cow;

use a2a_tck_schemas::{
    Binding, ErrorKind, Operation, Version, header,
    model::*,
    protojson::{self, Mismatch},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;

use http::{
    HeaderMap,
    header::{AUTHORIZATION, AsHeaderName},
};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{failure::Failure, v0_3};

#[derive(Clone)]
pub(crate) struct Call {
    pub binding: Binding,
    pub version: Version,
    /// What is asked for, or why that cannot be told.
    pub operation: Result<Operation, Failure>,
    pub params: Params,
    pub parameters: ServiceParameters,
}

/// The service parameters (3.2.6): headers or gRPC metadata, and the query.
#[derive(Clone, Default)]
pub(crate) struct ServiceParameters {
    pub headers: HeaderMap,
    pub query: String,
}

impl ServiceParameters {
    pub(crate) fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The credential in the `Authorization` header, if that names this scheme.
    pub(crate) fn authorization(&self, scheme: &str) -> Option<&str> {
        let (named, credential) = self.header(AUTHORIZATION)?.split_once(' ')?;
        named
            .eq_ignore_ascii_case(scheme)
            .then(|| credential.trim())
    }

    /// The `user:password` of basic authentication.
    pub(crate) fn basic(&self) -> Option<String> {
        String::from_utf8(BASE64_STANDARD.decode(self.authorization("basic")?).ok()?).ok()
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

    /// The `A2A-Version` of the header or the query. It is empty if there is none.
    pub(crate) fn version_text(&self) -> Cow<'_, str> {
        match self.header(header::VERSION) {
            None | Some("") => self.query(header::VERSION).unwrap_or_default().into(),
            Some(asked) => asked.into(),
        }
    }

    /// The version that this names, if it is a known one. A patch number does not count, and a
    /// client that names none speaks 0.3 (3.6.2).
    pub(crate) fn version(&self) -> Option<Version> {
        let asked = self.version_text();
        if asked.is_empty() {
            return Some(Version::V0_3);
        }
        asked.parse().ok().or_else(|| {
            let (release, patch) = asked.rsplit_once('.')?;
            patch.parse::<u32>().ok().and(release.parse().ok())
        })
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
    /// JSON in the shape of 0.3. The others have that of 1.0.
    V0_3(Operation, Bytes),
    Value(Value),
    Proto(Bytes),
    Unreadable(Failure),
}

impl Params {
    fn parse<T: DeserializeOwned + prost::Message + Default>(&self) -> Result<T, Failure> {
        match self {
            Self::Json(bytes) => protojson::from_slice(bytes).map_err(invalid),
            Self::V0_3(operation, bytes) => Self::Value(translate(*operation, bytes)?).parse(),
            Self::Value(value) => protojson::from_value(value).map_err(invalid),
            // From a slice, so that a stored part does not keep the whole body alive.
            Self::Proto(bytes) => {
                T::decode(&**bytes).map_err(|it| Failure::new(ErrorKind::InvalidParams, it))
            }
            Self::Unreadable(failure) => Err(failure.clone()),
        }
    }
}

fn invalid(Mismatch { path, problem }: Mismatch) -> Failure {
    Failure::invalid(if path == "." { "params" } else { &path }, problem)
}

fn translate(operation: Operation, params: &[u8]) -> Result<Value, Failure> {
    v0_3::request::params(operation, protojson::from_slice(params).map_err(invalid)?)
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

    /// Like [`params_as_json`](Self::params_as_json), in the shape of 1.0 whatever the version.
    pub(crate) fn translated_params(&self) -> Option<Value> {
        match &self.params {
            Params::V0_3(operation, bytes) => translate(*operation, bytes).ok(),
            _ => self.params_as_json(),
        }
    }

    /// The params as JSON. JSON is not repaired on the way, and protobuf takes its ProtoJSON form.
    pub(crate) fn params_as_json(&self) -> Option<Value> {
        match &self.params {
            Params::Json(bytes) | Params::V0_3(_, bytes) => serde_json::from_slice(bytes).ok(),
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

/// The id of the task that these params name, if any.
pub(crate) fn task_named_in(params: &Value) -> Option<&str> {
    let mut places = ["/taskId", "/id", "/message/taskId"].into_iter();
    places.find_map(|it| params.pointer(it)?.as_str())
}
