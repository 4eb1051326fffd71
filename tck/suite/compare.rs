//! What a step expects, against what came back.

use a2a_tck_schemas::ErrorKind;
use serde_json::Value;

use super::{Abort, Facts, Step, template::Variables};
use crate::{
    Binding, Caller,
    check::{Sink, error},
    protocol::task::Event,
    suite::{Assertion, ErrorName, Expectation, HttpFact, Selector, template::Missing},
    traffic::{ErrorClass, Exchange, Trouble, WireError, codec::error_infos},
};

/// Compares a reply with a step's expectations.
pub(crate) fn reply(
    step: &Step,
    exchange: &Exchange,
    result: Option<&Value>,
    variables: &Variables,
    sink: &mut Sink,
) -> Result<(), Abort> {
    if let Some(error) = exchange.refusal() {
        let is_among = |names| self::is_among(names, exchange.binding, &error);
        if error.kind == Some(ErrorKind::ExtensionSupportRequired) && !exchange.is_invalid() {
            return Err(Abort::not_exercised(
                "the agent does not see the extensions that a request declares",
            ));
        }
        // A caller without credentials may be sent to a login page.
        if exchange.caller() != Caller::Main
            && exchange.status().is_some_and(|it| it.is_redirection())
        {
            return Ok(());
        }
        let is_ruled_out =
            error.kind.is_some() && step.expectations.iter().any(|it| is_among(&it.except));
        if is_among(&step.skip_on) && !is_ruled_out {
            return Err(Abort::not_exercised(refused(exchange, &error)));
        }
        // On the card, a status such as 304 is what a scenario asks about.
        let is_expected = (step.expectations.iter())
            .any(|it| is_among(&it.error) || is_among(&it.except))
            || exchange.status() == Some(http::StatusCode::NOT_MODIFIED);
        let is_meant = exchange.caller() != Caller::Main && error.class == ErrorClass::Denied;
        if error.is_barrier() && !is_expected && !is_meant {
            return Err(Trouble::barrier(&error).into());
        }
        self::error(&step.expectations, exchange, &error, sink);
    }
    let facts = Facts {
        result,
        exchange: Some(exchange),
        variables,
    };
    Ok(self::result(&step.expectations, &facts, sink)?)
}

/// A step's mismatch if its call never got an answer.
pub(crate) fn silence(step: &Step, sink: &mut Sink) {
    if let Some(expectation) = step.expectations.iter().find(|it| !it.error.is_empty()) {
        sink.add(&expectation.rule, acceptable(expectation), "no answer");
    }
}

pub(crate) fn refused(exchange: &Exchange, error: &WireError) -> String {
    format!("the agent refused {} with {error}", exchange.name())
}

/// Whether an error is one of these, by its name or else by its status.
pub(crate) fn is_among(names: &[ErrorName], binding: Binding, error: &WireError) -> bool {
    names.iter().any(|name| is_named(*name, binding, error))
        || named_by_status(names, binding, error).is_some()
}

/// Whether an error is the named one, or of the named family.
fn is_named(name: ErrorName, binding: Binding, error: &WireError) -> bool {
    match name {
        ErrorName::Kind(kind) if error.kind == Some(kind) => true,
        // Outside JSON-RPC, its five errors go by their status alone.
        ErrorName::Kind(kind)
            if kind.reason().is_none() && binding != Binding::JsonRpc && error.kind.is_none() =>
        {
            error.class
                == match kind {
                    ErrorKind::MethodNotFound => ErrorClass::Unrouted,
                    ErrorKind::Internal => ErrorClass::Internal,
                    _ => ErrorClass::InvalidParams,
                }
        }
        ErrorName::Kind(_) => false,
        ErrorName::Invalid => !error.is_barrier(),
        ErrorName::ClientError => !error.is_barrier() && error.class != ErrorClass::Internal,
        ErrorName::Denied => error.class == ErrorClass::Denied,
        ErrorName::Forbidden if binding == Binding::Grpc => {
            error.code == a2a_tck_schemas::GrpcCode::PermissionDenied as i64
        }
        ErrorName::Forbidden => error.code == 403,
        ErrorName::AnyError => error.class != ErrorClass::Gateway,
    }
}

/// The A2A error among these that a reply with no `ErrorInfo` has the status of.
fn named_by_status(names: &[ErrorName], binding: Binding, error: &WireError) -> Option<ErrorKind> {
    let is_unnamed = error.kind.is_none()
        && error_infos(&error.details).all(|info| info["reason"] != "INVALID_PARAMS");
    names.iter().filter(|_| is_unnamed).find_map(|name| {
        let ErrorName::Kind(kind) = *name else {
            return None;
        };
        let (current, former) =
            error::statuses(binding, kind).filter(|_| kind.reason().is_some())?;
        (current == error.code || former == Some(error.code)).then_some(kind)
    })
}

/// Compares an error with a step's expectations.
fn error(expectations: &[Expectation], exchange: &Exchange, error: &WireError, sink: &mut Sink) {
    let binding = exchange.binding;
    let accepts = |it: &Expectation| it.error.iter().any(|name| is_named(*name, binding, error));
    // An error that a step names outright is not also taken for another of the same status.
    let mut kinds = expectations
        .iter()
        .flat_map(|it| it.error.iter())
        .filter(|it| matches!(it, ErrorName::Kind(_)));
    let is_understood =
        !error::is_problem(exchange) && kinds.any(|name| is_named(*name, binding, error));
    // A bare 404 may as well be about the task.
    let is_ambiguous = |name: &ErrorName| {
        *name == ErrorName::Kind(ErrorKind::MethodNotFound)
            && error.code == 404
            && exchange.task_id().is_some()
    };
    for expectation in expectations {
        if expectation
            .except
            .iter()
            .any(|name| is_named(*name, binding, error) && !is_ambiguous(name))
        {
            let excepted = Vec::from_iter(expectation.except.iter().map(|name| match name {
                ErrorName::Kind(kind) => kind.to_string(),
                family => family.to_string(),
            }));
            return sink.add(
                &expectation.rule,
                format!("any reply except {}", excepted.join(" or ")),
                error.to_string(),
            );
        }
        let others = expectation
            .error
            .iter()
            .filter(|name| **name != ErrorName::Invalid);
        if others.clone().any(|name| is_named(*name, binding, error)) {
            continue;
        }
        if accepts(expectation) {
            if !matches!(
                error.class,
                ErrorClass::InvalidParams | ErrorClass::Internal
            ) {
                sink.add(
                    "input.error-code",
                    "InvalidParams (-32602, HTTP 400 or INVALID_ARGUMENT)",
                    error.to_string(),
                );
            }
        } else if let Some(kind) =
            named_by_status(&expectation.error, binding, error).filter(|_| !is_understood)
        {
            return error::check_mapping(exchange, kind, error, sink);
        } else if !is_about_http(expectation)
            && (expectation.except.is_empty() || !expectation.error.is_empty())
        {
            // The later expectations refine this one, and would only repeat it.
            return sink.add(
                &expectation.rule,
                acceptable(expectation),
                error.to_string(),
            );
        }
    }
}

fn is_about_http(expectation: &Expectation) -> bool {
    let is_http = |it: &Assertion| !matches!(it.selector, Selector::Path(_));
    expectation.error.is_empty()
        && !expectation.that.is_empty()
        && expectation.that.iter().all(is_http)
}

fn acceptable(expectation: &Expectation) -> String {
    let mut outcomes: Vec<String> = expectation.error.iter().map(ToString::to_string).collect();
    if outcomes.is_empty() || expectation.or_result {
        outcomes.push("a result".to_owned());
    }
    outcomes.join(" or ")
}

/// Compares a result, and the HTTP reply around a result or an error.
pub(crate) fn result(
    expectations: &[Expectation],
    facts: &Facts,
    sink: &mut Sink,
) -> Result<(), Missing> {
    for expectation in expectations {
        match facts.result {
            Some(result) if !expectation.error.is_empty() && !expectation.or_result => {
                sink.add(&expectation.rule, acceptable(expectation), describe(result));
                return Ok(());
            }
            None if !is_about_http(expectation) => continue,
            _ => {}
        }
        for assertion in expectation.that.iter() {
            let Some((expected, actual)) = facts.mismatch(assertion)? else {
                continue;
            };
            let (path, expected) = match &assertion.selector {
                Selector::Path(path) => (Some(path.as_str()), expected),
                Selector::Header(name) => (None, format!("{expected} in the {name} header")),
                Selector::Http(HttpFact::Status) => (None, format!("the HTTP status {expected}")),
                Selector::Http(HttpFact::Body) => (None, format!("{expected} as the body")),
            };
            sink.push(
                &expectation.rule,
                path.map(str::to_owned),
                expectation.means.clone().unwrap_or(expected),
                actual,
            );
        }
    }
    Ok(())
}

fn describe(result: &Value) -> String {
    match (Event::of(result), crate::protocol::task::state(result)) {
        (Some(event), _) => format!("success, with {}", event.summary()),
        (None, "") => "success".to_owned(),
        (None, state) => format!("success, with task {state}"),
    }
}
