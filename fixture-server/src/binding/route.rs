//! Telling what a request asks for, and on which binding.

use std::sync::Arc;

use a2a_tck_schemas::{Binding, ErrorKind, media_type};
use bytes::Bytes;
use http::{
    HeaderMap, Method, StatusCode, Uri,
    header::{CONTENT_ENCODING, CONTENT_TYPE},
};

use super::{Encoder, grpc, jsonrpc, rest};
use crate::{
    call::{Call, ServiceParameters},
    failure::Failure,
    oauth::{AuthorizationServer, OAuthEndpoint, OAuthRequest},
    paths,
    setup::Setup,
};

/// A request as it arrived.
#[derive(Clone)]
pub(crate) struct RawRequest {
    pub on_grpc_port: bool,
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    /// The body, or why the server would not read it.
    pub body: Result<Bytes, Failure>,
}

/// What a request asks for.
pub(crate) enum Route {
    Call(Encoder, Call),
    Card(ServiceParameters),
    Keys,
    OAuth(Arc<AuthorizationServer>, OAuthRequest),
    Nowhere(Failure),
}

impl Route {
    pub(crate) fn of(raw: RawRequest, setup: &Setup) -> Self {
        let RawRequest {
            on_grpc_port,
            method,
            uri,
            headers,
            body,
        } = raw;
        let parameters = ServiceParameters {
            headers,
            query: uri.query().unwrap_or_default().to_owned(),
        };
        let path = setup.mount.relative(uri.path()).unwrap_or_default();
        let serves = |binding| setup.urls.of(binding).is_some();
        let under_rest = path
            .strip_prefix(paths::REST)
            .filter(|it| it.starts_with('/'));
        let (encoder, (operation, params)) = if on_grpc_port {
            if !serves(Binding::Grpc) || !grpc::is_grpc(&parameters) {
                return Self::nowhere(setup, &method, &uri);
            }
            (
                Encoder::Grpc,
                grpc::decode(uri.path(), &parameters, body, setup.most_request_bytes()),
            )
        } else if path.trim_end_matches('/') == paths::JSONRPC && serves(Binding::JsonRpc) {
            let (envelope, decoded) = jsonrpc::decode(
                &method,
                json_body(&parameters, body),
                &parameters,
                &setup.versions,
            );
            (Encoder::JsonRpc(envelope), decoded)
        } else if let Some(path) = under_rest
            && serves(Binding::Rest)
        {
            let body = json_body(&parameters, body);
            (
                Encoder::Rest,
                rest::decode(&method, path, &parameters.query, body, &setup.tenants),
            )
        } else if let Some(server) = &setup.authorization_server
            && let Some(endpoint) = oauth_endpoint(&uri, setup)
        {
            let request = OAuthRequest {
                endpoint,
                method,
                parameters,
                body,
            };
            return Self::OAuth(server.clone(), request);
        } else {
            let has_keys = setup.policy.sign_card || setup.authorization_server.is_some();
            return match (body, matches!(method, Method::GET | Method::HEAD)) {
                (Err(refusal), _) => Self::Nowhere(refusal),
                (_, true) if path == setup.card_path() => Self::Card(parameters),
                (_, true) if path == paths::KEYS && has_keys => Self::Keys,
                _ => Self::nowhere(setup, &method, &uri),
            };
        };
        let (binding, version) = (encoder.binding(), encoder.version());
        Self::Call(
            encoder,
            Call {
                binding,
                version,
                operation,
                params,
                parameters,
            },
        )
    }

    fn nowhere(setup: &Setup, method: &Method, uri: &Uri) -> Self {
        let (card, path) = (&setup.urls.card, uri.path());
        let message = format_args!(
            "the card at {card} lists the interfaces, and none serves {method} {path}"
        );
        Self::Nowhere(Failure::http(StatusCode::NOT_FOUND, message))
    }

    pub(crate) fn binding(&self) -> Option<Binding> {
        match self {
            Self::Call(_, call) => Some(call.binding),
            Self::Card(_) => Some(Binding::Card),
            Self::Keys | Self::OAuth(..) | Self::Nowhere(_) => None,
        }
    }

    pub(crate) fn oauth(&self) -> Option<OAuthEndpoint> {
        match self {
            Self::OAuth(_, request) => Some(request.endpoint),
            _ => None,
        }
    }

    pub(crate) fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(_, call) => Some(call),
            _ => None,
        }
    }
}

fn oauth_endpoint(uri: &Uri, setup: &Setup) -> Option<OAuthEndpoint> {
    if uri.path().strip_prefix(paths::OAUTH_METADATA) == Some(&setup.mount.path) {
        return Some(OAuthEndpoint::Metadata);
    }
    OAuthEndpoint::at(setup.mount.relative(uri.path())?)
}

/// Refuses a body that is labelled as anything but plain JSON.
fn json_body(
    parameters: &ServiceParameters,
    body: Result<Bytes, Failure>,
) -> Result<Bytes, Failure> {
    let body = body?;
    let encoding = parameters.header(CONTENT_ENCODING).unwrap_or("identity");
    if !body.is_empty() && !encoding.eq_ignore_ascii_case("identity") {
        let message = format_args!("the body is encoded as {encoding}; send it uncompressed");
        let refusal = Failure::http(StatusCode::UNSUPPORTED_MEDIA_TYPE, message);
        return Err(refusal.with_header("accept-encoding", "identity"));
    }
    let label = parameters.header(CONTENT_TYPE).unwrap_or(media_type::JSON);
    let essence = label.split(';').next().unwrap_or_default().trim();
    let is_json = [media_type::JSON, media_type::A2A_JSON]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(essence));
    if is_json || body.is_empty() {
        return Ok(body);
    }
    let message =
        format_args!("the body is labelled {essence}; send `Content-Type: application/json`");
    Err(Failure::new(ErrorKind::ContentTypeNotSupported, message))
}
