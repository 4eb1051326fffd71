//! What to tell someone whose agent refused a call for a reason that the broken rule is not about.

use a2a_tck_schemas::Operation;

use crate::{
    Scenario,
    check::Violation,
    traffic::{ErrorClass, Exchange},
};

/// Advice from the refusal itself, where that does not support the rule's usual fix.
pub(super) fn for_refusal(
    scenario: &Scenario,
    violation: &Violation,
    exchange: &Exchange,
) -> Option<String> {
    let error = exchange.refusal()?;
    // These rules are about the form of an error, whatever led to it.
    let is_about_form = ["jsonrpc.envelope", "rest.error-body"].contains(&&*violation.rule);
    if violation.actual != error.to_string() || is_about_form {
        return None;
    }
    let expectations = scenario.all_steps().flat_map(|step| &step.expectations);
    let own =
        Vec::from_iter(expectations.filter(|expectation| *expectation.rule == violation.rule));
    let is_refusal_due = own.iter().any(|it| !it.error.is_empty() && !it.or_result);
    if is_refusal_due && error.class == ErrorClass::InvalidParams {
        let expected = &violation.expected;
        return Some(format!(
            "The agent is right to refuse the request, but has to answer with {expected}."
        ));
    }
    let operation = exchange.operation()?;
    let name = operation.method_in(exchange.version)?;
    // An unknown route may also be the tenant's, and a bare 404 may be about the task.
    let is_ambiguous = exchange.request.params.get("tenant").is_some()
        || (error.code == 404 && exchange.task_id().is_some());
    if error.class == ErrorClass::Unrouted && !is_ambiguous {
        return Some(format!(
            "The agent says that it has no handler for {name} at this address. \
             Add one. If the card does not offer the operation, it need only refuse with the error \
             that A2A has for that."
        ));
    }
    if exchange.is_invalid() || is_refusal_due {
        return None;
    }
    // The usual fix of such a rule is about a result, or about the state of a task.
    let is_about_content = own.iter().any(|expectation| !expectation.that.is_empty());
    let is_about_a_task = exchange.task_id().is_some() && !operation.sends_message();
    match error.class {
        ErrorClass::Internal if operation == Operation::ListTasks => Some(format!(
            "The agent failed on a valid {name}. Its log should say why. If other lists work, \
             look for a stored task that it cannot return, such as one made from an invalid message."
        )),
        _ if !is_about_content && !is_about_a_task => None,
        ErrorClass::InvalidParams => Some(format!(
            "The agent refused a value of a valid {name}, and its error may say which. Accept it."
        )),
        ErrorClass::Internal => Some(format!(
            "The agent failed on a valid {name}. Its log should say why."
        )),
        _ if is_about_content => Some(format!("Find out why the agent refused a valid {name}.")),
        _ => None,
    }
}
