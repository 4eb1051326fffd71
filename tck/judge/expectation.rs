//! What a step expects, against what came back.

use a2a_tck_schemas::ErrorKind;
use serde_json::Value;

use super::{Docket, error};
use crate::{
    Binding,
    exchange::{ErrorClass, Exchange, WireError},
    json::{self, quote},
    suite::{
        Assertion, ErrorName, Expectation, HttpFact, Selector, Test,
        template::{Missing, Variables},
    },
    task::Event,
    wire::error_infos,
};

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
        ErrorName::AnyError => error.class != ErrorClass::Road,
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

/// Judges an error against a step's expectations.
pub(crate) fn judge_error(
    expectations: &[Expectation],
    exchange: &Exchange,
    error: &WireError,
    docket: &mut Docket,
) {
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
            && exchange
                .operation()
                .is_some_and(|it| exchange.request.task_id(it).is_some())
    };
    for expectation in expectations {
        if expectation
            .except
            .iter()
            .any(|name| is_named(*name, binding, error) && !is_ambiguous(name))
        {
            let excepted: Vec<_> = expectation.except.iter().map(ToString::to_string).collect();
            return docket.add(
                &expectation.rule,
                format!("anything but {}", excepted.join(" or ")),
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
                docket.add(
                    "input.error-code",
                    "InvalidParams (-32602, HTTP 400 or INVALID_ARGUMENT)",
                    error.to_string(),
                );
            }
        } else if let Some(kind) =
            named_by_status(&expectation.error, binding, error).filter(|_| !is_understood)
        {
            return {
                error::judge_info(exchange, kind, error, docket);
                error::judge_status(binding, kind, error, docket);
            };
        } else if !is_about_http(expectation)
            && (expectation.except.is_empty() || !expectation.error.is_empty())
        {
            // The later expectations refine this one, and would only repeat it.
            return docket.add(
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

/// What assertions select from.
pub(crate) struct Subject<'a> {
    /// Absent if an error came.
    pub result: Option<&'a Value>,
    pub exchange: Option<&'a Exchange>,
    pub variables: &'a Variables,
}

/// Judges a result, and the HTTP reply around a result or an error.
pub(crate) fn judge_result(
    expectations: &[Expectation],
    subject: &Subject,
    docket: &mut Docket,
) -> Result<(), Missing> {
    for expectation in expectations {
        match subject.result {
            Some(result) if !expectation.error.is_empty() && !expectation.or_result => {
                docket.add(&expectation.rule, acceptable(expectation), describe(result));
                return Ok(());
            }
            None if !is_about_http(expectation) => continue,
            _ => {}
        }
        for assertion in expectation.that.iter() {
            let Some((expected, actual)) = mismatch(assertion, subject)? else {
                continue;
            };
            let (path, expected) = match &assertion.selector {
                Selector::Path(path) => (Some(path.as_str()), expected),
                Selector::Header(name) => (None, format!("{expected} in the {name} header")),
                Selector::Http(HttpFact::Status) => (None, format!("the HTTP status {expected}")),
                Selector::Http(HttpFact::Body) => (None, format!("{expected} as the body")),
            };
            docket.push(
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
    match (Event::of(result), crate::task::state(result)) {
        (Some(event), _) => format!("success, with {}", event.summary()),
        (None, "") => "success".to_owned(),
        (None, state) => format!("success, with task {state}"),
    }
}

/// What was expected and what was there, if an assertion does not hold.
pub(crate) fn mismatch(
    assertion: &Assertion,
    subject: &Subject,
) -> Result<Option<(String, String)>, Missing> {
    let response = subject.exchange.and_then(|it| it.response.as_ref());
    let selected: Vec<Value> = match &assertion.selector {
        Selector::Path(path) => subject
            .variables
            .fill_path(path)?
            .query(subject.result.unwrap_or(&Value::Null))
            .into_iter()
            .cloned()
            .collect(),
        Selector::Header(name) => {
            let values = response.into_iter().flat_map(|it| it.headers.get_all(name));
            let values: Vec<_> = values
                .map(|value| json::excerpt(value.as_bytes()))
                .collect();
            (!values.is_empty())
                .then(|| values.join(", ").into())
                .into_iter()
                .collect()
        }
        Selector::Http(HttpFact::Status) => response
            .map(|it| it.status.as_u16().into())
            .into_iter()
            .collect(),
        Selector::Http(HttpFact::Body) => response
            .map(|it| json::excerpt(it.body.trim_ascii()).into())
            .into_iter()
            .collect(),
    };
    let operands = assertion
        .test
        .operands()
        .iter()
        .map(|it| subject.variables.fill(it))
        .collect::<Result<Vec<_>, _>>()?;
    let is_operand = |value: &Value| operands.iter().any(|it| json::same(it, value));
    let wanted = operands.iter().map(quote).collect::<Vec<_>>().join(" or ");
    let all = |test: &dyn Fn(&Value) -> bool| !selected.is_empty() && selected.iter().all(test);
    let (holds, expected) = match &assertion.test {
        Test::Equals(_) | Test::OneOf(_) => (all(&is_operand), wanted),
        Test::Includes(_) => (
            selected.iter().any(is_operand),
            format!("{wanted} among the values"),
        ),
        Test::Excludes(_) => (
            !selected.iter().any(is_operand),
            format!("anything but {wanted}"),
        ),
        Test::Matches(pattern) => (
            all(&|it| it.as_str().is_some_and(|it| pattern.is_match(it))),
            format!("a match of /{pattern}/"),
        ),
        Test::Count { least, most } => (
            (*least..=*most).contains(&selected.len()),
            describe_count(*least, *most),
        ),
        Test::Alike(count) => {
            let are_alike = selected.len() == *count && all(&|it| json::same(it, &selected[0]));
            (
                selected.is_empty() || are_alike,
                format!("{count} equal values"),
            )
        }
    };
    let actual = match &selected[..] {
        _ if holds => return Ok(None),
        [] => "nothing".to_owned(),
        [only] => quote(only),
        several => format!(
            "{} values: {}",
            several.len(),
            several
                .iter()
                .take(5)
                .map(quote)
                .collect::<Vec<_>>()
                .join(", ")
        ),
    };
    Ok(Some((expected, actual)))
}

fn describe_count(least: usize, most: usize) -> String {
    match (least, most) {
        (_, 0) => "nothing".to_owned(),
        (1, usize::MAX) => "a value".to_owned(),
        (_, usize::MAX) => format!("at least {least} values"),
        (0, _) => format!("at most {most} values"),
        _ => format!("exactly {most} values"),
    }
}
