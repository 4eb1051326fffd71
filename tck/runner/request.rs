//! The request of a step: what a correct client would send, with the step's own changes.

use a2a_tck_schemas::header;
use http::header::CONTENT_TYPE;
use serde_json::Value;
use url::Url;

use crate::{
    Binding,
    http::{Endpoint, set_header},
    suite::{Abort, Call, Raw, Sending, template::Variables},
    traffic::{Exchange, Request, Subject, codec, dialect::lower},
};

pub(super) fn of_call(
    endpoint: &Endpoint,
    call: &Call,
    mut params: Value,
    variables: &Variables,
) -> Result<Exchange, Abort> {
    endpoint.add_tenant(&mut params);
    call.omit.iter().for_each(|path| omit(&mut params, path));
    let unsent = endpoint.exact_call(call.operation, params, call.sending.caller)?;
    adjust(unsent, &call.sending, variables)
}

pub(super) fn of_raw(
    endpoint: &Endpoint,
    raw: &Raw,
    variables: &Variables,
) -> Result<Exchange, Abort> {
    let (mut base, tenant) = (endpoint.url.clone(), endpoint.tenant.as_deref());
    if let (Some(tenant), Binding::Rest) = (tenant, endpoint.binding)
        && let Ok(mut path) = base.path_segments_mut()
    {
        path.pop_if_empty().push(tenant);
    }
    let mut body = filled_body(raw, variables)?;
    if let Some(call) = &mut body {
        lower::raw_call(call, endpoint.version).map_err(Abort::not_applicable)?;
        if let Some(params) = call.get_mut("params") {
            endpoint.add_tenant(params);
        }
    }
    let request = raw_request(endpoint.binding, &base, raw, body, variables)?;
    let unsent = endpoint.add_headers(
        Exchange::new(endpoint.binding, Subject::Raw, request),
        raw.sending.caller,
    )?;
    adjust(unsent, &raw.sending, variables)
}

/// A request to the card's URL, which asks for the same version of the card as `fetched` did.
pub(super) fn of_raw_to_card(
    fetched: &Exchange,
    raw: &Raw,
    variables: &Variables,
) -> Result<Exchange, Abort> {
    let (url, body) = (&fetched.request.url, filled_body(raw, variables)?);
    let mut request = raw_request(Binding::Card, url, raw, body, variables)?;
    if let Some(version) = fetched.request.headers.get(header::VERSION) {
        request.headers.insert(header::VERSION, version.clone());
    }
    let unsent = Exchange {
        version: fetched.version,
        ..Exchange::new(Binding::Card, Subject::Raw, request)
    };
    adjust(unsent, &raw.sending, variables)
}

fn filled_body(raw: &Raw, variables: &Variables) -> Result<Option<Value>, Abort> {
    let body = raw.body.as_ref().map(|body| variables.fill(body));
    Ok(body.transpose()?)
}

fn raw_request(
    binding: Binding,
    base: &Url,
    raw: &Raw,
    body: Option<Value>,
    variables: &Variables,
) -> Result<Request, Abort> {
    let body = body.map(|body| {
        let mut bytes = crate::protocol::json::text(&body).into_bytes();
        bytes.resize(bytes.len() + raw.padding, b' ');
        bytes.into()
    });
    Ok(codec::raw(
        binding,
        raw.method.clone(),
        base,
        &variables.fill_text(&raw.path)?,
        body,
    ))
}

/// Applies a step's own headers and query.
fn adjust(
    mut unsent: Exchange,
    sending: &Sending,
    variables: &Variables,
) -> Result<Exchange, Abort> {
    let request = &mut unsent.request;
    for (name, value) in &sending.headers {
        let is_extensions = name.eq_ignore_ascii_case(header::EXTENSIONS);
        let name = lower::header(name, unsent.version);
        match value {
            Some(value) => {
                // A valid request goes on declaring the extensions that the card requires.
                let mut values = vec![variables.fill_text(value)?];
                if is_extensions && !sending.invalid {
                    let own = values[0].clone();
                    let usual = request.headers.get(name).and_then(|it| it.to_str().ok());
                    let required = usual.into_iter().flat_map(|list| list.split(','));
                    let is_missing = |uri: &&str| own.split(',').all(|it| it.trim() != *uri);
                    values.extend(required.filter(is_missing).map(str::to_owned));
                }
                set_header(request, name, &values.join(","))?;
            }
            None => {
                request.headers.remove(name);
            }
        }
    }
    for (name, value) in &sending.query {
        request
            .url
            .query_pairs_mut()
            .append_pair(name, &variables.fill_text(value)?);
    }
    let intent = unsent.intent.get_or_insert_default();
    intent.invalid = sending.invalid;
    intent.caller = sending.caller;
    intent.has_own_media_type = sending
        .headers
        .keys()
        .any(|name| name.eq_ignore_ascii_case(CONTENT_TYPE.as_str()));
    Ok(unsent)
}

/// Removes the field at a dotted path.
fn omit(params: &mut Value, path: &str) {
    let (parents, name) = path.rsplit_once('.').unwrap_or(("", path));
    let pointer: String = parents
        .split_terminator('.')
        .map(|it| format!("/{it}"))
        .collect();
    if let Some(Value::Object(members)) = params.pointer_mut(&pointer) {
        members.remove(name);
    }
}
