//! Access control: `Host`, `Origin`, CORS and the control token.

use axum::body::Body;
use http::{
    HeaderMap, HeaderValue, Method, Response, StatusCode,
    header::{self, AUTHORIZATION, HOST, ORIGIN},
    request::Parts,
};

use crate::{
    failure::Failure,
    hosts::{self, Hosts},
    id::Id,
};

pub(crate) struct Guard {
    pub hosts: Hosts,
    /// Off loopback, any address may be one of ours. Only names can be rebound by a web page.
    pub takes_any_address: bool,
    pub origins: Vec<String>,
    pub control_token: Option<String>,
}

impl Guard {
    pub(super) fn check(&self, request: &Parts) -> Result<(), Failure> {
        let named = request
            .headers
            .get(HOST)
            .map(|it| it.to_str().unwrap_or_default());
        if let Some(host) = request.uri.host().or(named.map(without_port))
            && !hosts::is_loopback(host)
            && !self.hosts.contains(host)
            && !(self.takes_any_address && hosts::address(host).is_some())
        {
            return Err(forbidden(format!(
                "the host {host} is not served; `--allow-host {host}` allows it"
            )));
        }
        match origin(&request.headers) {
            Some(origin) if !self.lists(origin) && !self.lists("*") => Err(forbidden(format!(
                "pages from {origin} are not served; `--cors {origin}` allows them"
            ))),
            _ => Ok(()),
        }
    }

    /// `--cors '*'` opens the agents to every page, and never the control API.
    pub(super) fn check_control(&self, request: &Parts) -> Result<(), Failure> {
        if origin(&request.headers).is_some_and(|it| it == "*" || !self.lists(it)) {
            return Err(forbidden(
                "the control API serves only origins that `--cors` names".into(),
            ));
        }
        let sent = request
            .headers
            .get(AUTHORIZATION)
            .and_then(|it| it.to_str().ok()?.split_once(' '));
        let sent = sent
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .unwrap_or_default()
            .1;
        // Comparing hashes takes a time that says nothing about the token.
        let hash = |token: &str| Id::hash(&[token.as_bytes()]);
        if self
            .control_token
            .as_ref()
            .is_some_and(|token| hash(token) != hash(sent))
        {
            let message = "the control API needs `Authorization: Bearer` with the control token";
            return Err(Failure::http(StatusCode::UNAUTHORIZED, message)
                .with_header("www-authenticate", "Bearer"));
        }
        Ok(())
    }

    fn lists(&self, origin: &str) -> bool {
        self.origins
            .iter()
            .any(|it| it.trim_end_matches('/').eq_ignore_ascii_case(origin))
    }
}

fn origin(headers: &HeaderMap) -> Option<&str> {
    headers
        .get(ORIGIN)
        .map(|it| it.to_str().unwrap_or_default())
}

fn without_port(authority: &str) -> &str {
    let split = authority
        .rsplit_once(':')
        .filter(|(_, port)| port.bytes().all(|it| it.is_ascii_digit()));
    split.map_or(authority, |(host, _)| host)
}

fn forbidden(message: String) -> Failure {
    Failure::http(StatusCode::FORBIDDEN, message)
}

/// The answer to a browser's preflight, if this request is one.
pub(super) fn preflight(request: &Parts) -> Option<Response<Body>> {
    let is_options = request.method == Method::OPTIONS;
    let method =
        is_options.then(|| request.headers.get(header::ACCESS_CONTROL_REQUEST_METHOD))??;
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, method.clone());
    let asked = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS);
    headers.extend(asked.map(|it| (header::ACCESS_CONTROL_ALLOW_HEADERS, it.clone())));
    Some(response)
}

/// Lets a page from an origin that passed the check read the response.
pub(super) fn share(headers: &mut HeaderMap, origin: HeaderValue) {
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(
        header::ACCESS_CONTROL_EXPOSE_HEADERS,
        HeaderValue::from_static("*"),
    );
    headers.append(header::VARY, HeaderValue::from_static("origin"));
}
