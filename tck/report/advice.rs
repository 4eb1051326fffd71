//! What to tell someone whose agent refused a call for a reason that the broken rule is not about.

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
    let (operation, error) = (exchange.operation()?, exchange.refusal()?);
    if violation.actual != error.to_string() {
        return None;
    }
    let name = operation.method_in(exchange.version)?;
    // An unknown route may also be the tenant's, and a bare 404 may be about the task.
    let is_ambiguous = exchange.request.params.get("tenant").is_some()
        || (error.code == 404 && exchange.task_id().is_some());
    if error.class == ErrorClass::Unrouted && !is_ambiguous {
        return Some(format!(
            "The agent says that it has no handler for {name} at this address. \
             Add one, if only to refuse with the error that A2A has for that."
        ));
    }
    let expectations = scenario.all_steps().flat_map(|step| &step.expectations);
    let own =
        Vec::from_iter(expectations.filter(|expectation| *expectation.rule == violation.rule));
    if exchange.is_invalid() || own.iter().any(|it| !it.error.is_empty() && !it.or_result) {
        return None;
    }
    // The usual fix of such a rule is about a result, or about the state of a task.
    let is_about_content = own.iter().any(|expectation| !expectation.that.is_empty());
    let is_about_a_task = exchange.task_id().is_some() && !operation.sends_message();
    match error.class {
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
