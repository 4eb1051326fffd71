//! From a JSON path in a lifted value to the same place in the JSON of 0.3.

use a2a_tck_schemas::Operation;

use super::{EVENTS, FILE_FIELDS, SCHEME_KINDS, old_name};

/// For a path in the result of an operation, or in one of its events.
pub(crate) fn in_result(operation: Operation, path: &str) -> String {
    match operation {
        Operation::GetExtendedAgentCard => in_card(path),
        _ if operation.configures_push() => in_configs(path),
        _ if operation.sends_message() || operation.streams() => in_event(path),
        _ => map_steps(path, in_part),
    }
}

/// For a path in an event, or in the body of a webhook call.
pub(crate) fn in_event(path: &str) -> String {
    map_steps(path, |step| match old_name(EVENTS, step.name) {
        Some(_) if step.parent == "$" => Some(String::new()),
        _ => in_part(step),
    })
}

/// For a path in a card.
pub(crate) fn in_card(path: &str) -> String {
    if path == "$.capabilities.extendedAgentCard" {
        return "$.supportsAuthenticatedExtendedCard".to_owned();
    }
    let interface = path.strip_prefix("$.supportedInterfaces[");
    if let Some((index, field)) = interface.and_then(|rest| rest.split_once(']')) {
        return match (index.parse().unwrap_or(0_usize), field) {
            (_, ".protocolVersion") => "$.protocolVersion".to_owned(),
            (0, ".protocolBinding") => "$.preferredTransport".to_owned(),
            (0, _) => "$.url".to_owned(),
            (index, _) => {
                let field = field.replace("protocolBinding", "transport");
                format!("$.additionalInterfaces[{}]{field}", index - 1)
            }
        };
    }
    let is_requirement = path.contains(".securityRequirements");
    map_steps(path, |step| match (step.parent, step.name) {
        ("$", "supportedInterfaces") => key("url"),
        (_, "securityRequirements") => Some(format!(".security{}", step.index)),
        ("securityRequirements", "schemes") => Some(String::new()),
        (parent, "list") if is_requirement && parent != "schemes" => Some(step.index.to_owned()),
        ("apiKeySecurityScheme", "location") => key("in"),
        (_, name) => old_name(SCHEME_KINDS, name).map(|_| String::new()),
    })
}

fn in_configs(path: &str) -> String {
    map_steps(path, |step| match (step.parent, step.name) {
        ("$", "configs") => Some(step.index.to_owned()),
        ("$" | "configs", name) if name != "taskId" => {
            Some(format!(".pushNotificationConfig.{name}"))
        }
        ("authentication", "scheme") => key("schemes[0]"),
        _ => None,
    })
}

fn in_part(step: Step) -> Option<String> {
    let name = old_name(FILE_FIELDS, step.name)?;
    (step.parent == "parts").then(|| format!(".file.{name}"))
}

fn key(name: &str) -> Option<String> {
    Some(format!(".{name}"))
}

/// One step of a path: in `$.parts[1].url`, the name `parts` has the index `[1]` and the parent `$`.
#[derive(Clone, Copy)]
struct Step<'p> {
    parent: &'p str,
    name: &'p str,
    index: &'p str,
}

/// Replaces each step for which `on_the_wire` has other text, up to any free content.
fn map_steps(path: &str, on_the_wire: impl Fn(Step) -> Option<String>) -> String {
    let mut steps = path.split('.');
    let mut parent = steps.next().unwrap_or_default();
    let (mut mapped, mut is_free) = (parent.to_owned(), false);
    for text in steps {
        let (name, index) = text.split_at(text.find('[').unwrap_or(text.len()));
        is_free |= ["metadata", "data", "params"].contains(&parent);
        match on_the_wire(Step {
            parent,
            name,
            index,
        }) {
            Some(other) if !is_free => mapped += &other,
            _ => mapped.extend([".", text]),
        }
        parent = name;
    }
    mapped
}
