//! The control API, for tests in any language. `openapi.yaml` describes it.

mod refusal;

use std::sync::Arc;

use a2a_tck_schemas::{Binding, Operation, Version, media_type, yaml::Source};
use axum::{
    Extension, Json, Router,
    extract::{
        DefaultBodyLimit, FromRequestParts, Path, Query, RawQuery, rejection::QueryRejection,
    },
    response::IntoResponse,
    routing::{get, post},
};
use bytes::Bytes;
use http::{StatusCode, header::CONTENT_TYPE, request::Parts};
use serde::Deserialize;
use serde_json::{Value, json};

use self::refusal::Refusal;
pub(crate) use self::refusal::refuse;
use super::Server;
use crate::{
    Error, OAuthEndpoint,
    call::task_named_in,
    edits::Overrides,
    handle::AgentHandle,
    journal::{Request, Requests},
    paths::CONTROL as PATH,
    script::{self, SCRIPT_SCHEMA},
};

const OPENAPI: Source = Source {
    name: "openapi.yaml",
    text: include_str!("../../../openapi.yaml"),
};

pub(crate) fn owns(path: &str) -> bool {
    path.strip_prefix(PATH)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The routes. Each request carries the server as an extension.
pub(crate) fn router() -> Router {
    let schema = async || ([(CONTENT_TYPE, media_type::JSON)], SCRIPT_SCHEMA);
    let routes = Router::new()
        .route("/openapi.json", get(openapi))
        .route("/script.schema.json", get(schema))
        .route("/agents", get(list).post(create))
        .route(
            "/agents/{id}",
            get(async |Target(agent): Target| Json(agent)).delete(delete),
        )
        .route("/agents/{id}/reset", post(reset))
        .route("/agents/{id}/journal", get(journal))
        .route(
            "/agents/{id}/trouble",
            post(add_trouble).delete(clear_trouble),
        )
        .route("/agents/{id}/tokens/expire", post(expire_tokens))
        .route("/agents/{id}/gates/{gate}/release", post(release));
    let no_route = |status| {
        async move || {
            Refusal::new(
                status,
                format_args!("{PATH}/openapi.json lists the routes and their methods"),
            )
        }
    };
    Router::new()
        .nest(PATH, routes)
        .fallback(no_route(StatusCode::NOT_FOUND))
        .method_not_allowed_fallback(no_route(StatusCode::METHOD_NOT_ALLOWED))
        .layer(DefaultBodyLimit::disable())
}

type Fixture = Extension<Arc<Server>>;

async fn openapi() -> Result<Json<Value>, Refusal> {
    Ok(Json(OPENAPI.documents().map_err(Error::from)?.remove(0)))
}

async fn list(Extension(server): Fixture) -> Json<Value> {
    Json(json!({ "agents": server.handles() }))
}

async fn create(
    Extension(server): Fixture,
    RawQuery(query): RawQuery,
    body: Bytes,
) -> Result<impl IntoResponse, Refusal> {
    let (mut quirks, mut faults) = (Vec::new(), Vec::new());
    let (mut file, mut grpc) = (None, None);
    for (key, value) in url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()) {
        match &*key {
            "quirk" => quirks.push(value.into_owned()),
            "fault" => faults.push(value.into_owned()),
            "file" => file = Some(value.into_owned()),
            "grpc" => {
                let wrong = |_| Refusal::bad("`grpc` is true or false");
                grpc = Some(value.parse().map_err(wrong)?);
            }
            _ => {
                return Err(Refusal::bad(
                    "the query takes only `quirk`, `fault`, `file` and `grpc`",
                ));
            }
        }
    }
    let overrides = Overrides::named(&quirks, &faults).map_err(Refusal::bad)?;
    let text = text(&body)?;
    // An empty file is a mistake, while no body asks for the built-in behaviours.
    let has_script = file.is_some() || !text.trim().is_empty();
    let source = has_script.then_some((file.as_deref().unwrap_or("script"), text));
    let [script] = &mut script::parse_files(source)?[..] else {
        return Err(Refusal::bad(
            "this script has several agents; create them one at a time",
        ));
    };
    if let Some(is_served) = grpc {
        script.set_default_grpc(is_served);
    }
    let agent = server.agents.create(&server, script, overrides)?;
    Ok((
        StatusCode::CREATED,
        Json(AgentHandle::new(&server.url, agent)),
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Deletion {
    #[serde(default)]
    missing_ok: bool,
}

async fn delete(
    Extension(server): Fixture,
    target: Result<Target, Refusal>,
    query: Result<Query<Deletion>, QueryRejection>,
) -> Result<StatusCode, Refusal> {
    let Query(query) = query?;
    if target.is_err() && query.missing_ok {
        return Ok(StatusCode::NO_CONTENT);
    }
    let Target(agent) = target?;
    let refusal = || {
        Refusal::new(
            StatusCode::CONFLICT,
            "this agent is part of the fixture's start-up; reset it instead",
        )
    };
    server
        .agents
        .delete(agent.id())
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(refusal)
}

async fn reset(Target(agent): Target) -> StatusCode {
    agent.reset();
    StatusCode::NO_CONTENT
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Filter {
    #[serde(default)]
    after: u64,
    binding: Option<Binding>,
    protocol_version: Option<Version>,
    operation: Option<Operation>,
    oauth: Option<OAuthEndpoint>,
    caller: Option<String>,
    task_id: Option<String>,
    error: Option<String>,
    rule: Option<String>,
    matched: Option<bool>,
}

impl Filter {
    fn keeps(&self, request: &Request) -> bool {
        fn agrees<T: PartialEq>(wanted: &Option<T>, actual: &Option<T>) -> bool {
            wanted.is_none() || wanted == actual
        }
        let names_task = |id: &String| {
            let named = request.params.as_ref().and_then(task_named_in);
            request.outcome.task_id.as_ref() == Some(id) || named == Some(id)
        };
        agrees(&self.binding, &request.binding)
            && agrees(&self.protocol_version, &request.protocol_version)
            && agrees(&self.operation, &request.operation)
            && agrees(&self.oauth, &request.oauth)
            && agrees(&self.caller, &request.caller)
            && agrees(&self.error, &request.outcome.error)
            && agrees(&self.rule, &request.outcome.rule)
            && agrees(&self.matched, &request.outcome.matched)
            && self.task_id.as_ref().is_none_or(names_task)
    }
}

async fn journal(
    Target(agent): Target,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Json<Requests>, Refusal> {
    let Query(filter) = filter?;
    let mut journal = agent.agent.journal.read(filter.after);
    journal.requests.retain(|it| filter.keeps(it));
    Ok(Json(journal))
}

async fn add_trouble(Target(agent): Target, body: Bytes) -> Result<StatusCode, Refusal> {
    agent.add_trouble(text(&body)?)?;
    Ok(StatusCode::NO_CONTENT)
}

async fn clear_trouble(Target(agent): Target) -> StatusCode {
    agent.clear_trouble();
    StatusCode::NO_CONTENT
}

async fn expire_tokens(Target(agent): Target) -> Result<StatusCode, Refusal> {
    agent.expire_tokens()?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Release {
    task_id: Option<String>,
}

async fn release(
    Target(agent): Target,
    Path((_, gate)): Path<(String, String)>,
    query: Result<Query<Release>, QueryRejection>,
) -> Result<Json<Value>, Refusal> {
    let Query(query) = query?;
    let released = agent.release_some(&gate, query.task_id.as_deref())?;
    Ok(Json(json!({ "released": released })))
}

fn text(body: &[u8]) -> Result<&str, Refusal> {
    str::from_utf8(body)
        .map_err(|error| Refusal::bad(format_args!("the body is not UTF-8: {error}")))
}

/// The agent that the path names.
struct Target(AgentHandle);

impl FromRequestParts<()> for Target {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, state: &()) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Named {
            id: String,
        }
        let Path(Named { id }) = Path::from_request_parts(request, state)
            .await
            .map_err(Refusal::bad)?;
        let server = request.extensions.get::<Arc<Server>>();
        let agents = server.map(|it| it.handles()).unwrap_or_default();
        let found = agents.iter().find(|it| it.id() == id).cloned();
        Ok(Self(found.ok_or_else(|| {
            Error::unknown("agent", &id, agents.iter().map(AgentHandle::id))
        })?))
    }
}
