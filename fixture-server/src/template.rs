//! Jinja templates inside text and JSON, for scripts and for edits.

use std::{collections::BTreeMap, sync::Arc};

use a2a_tck_schemas::{ErrorKind, yaml::suggestion};
use minijinja::{AutoEscape, Environment, UndefinedBehavior, syntax::SyntaxConfig};
use serde_json::Value;

use crate::{budget::Budget, failure::Failure, limits};

const NAME: &str = "template";
// minijinja recurses along chains of operators and of branches, with no limit but the stack.
const LONGEST_TAG: usize = 1000;
const MOST_BRANCHES: usize = 100;

/// What a template is rendered with.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// Called only if a template is rendered.
    pub variables: &'a dyn Fn() -> minijinja::Value,
    pub budget: &'a Budget,
}

pub(crate) type Rendered<T> = Result<T, Failure>;

/// Text with `{{ expressions }}`.
#[derive(Debug, Clone)]
pub(crate) enum Template {
    Literal(String),
    Jinja(Arc<Environment<'static>>),
}

impl Template {
    /// Compiles `text`, which may use only the `known` variables.
    pub(crate) fn parse(text: String, known: &[&str]) -> Result<Self, String> {
        if !text.contains("{{") && !text.contains("{%") {
            return Ok(Self::Literal(text));
        }
        check_depth(&text)?;
        let environment = compile(text).map_err(|error| explain(&error))?;
        let template = environment.get_template(NAME).map_err(|it| explain(&it))?;
        let is_global = |name: &str| environment.globals().any(|(global, _)| global == name);
        let used = template.undeclared_variables(false).into_iter();
        let unknown = used.filter(|name| !known.contains(&name.as_str()) && !is_global(name));
        match unknown.min() {
            Some(name) => {
                let fix = suggestion(&name, known.iter().copied());
                Err(format!("templates have no variable `{name}`; {fix}"))
            }
            None => Ok(Self::Jinja(Arc::new(environment))),
        }
    }

    pub(crate) fn render(&self, scope: Scope) -> Rendered<String> {
        match self {
            Self::Literal(text) => Ok(text.clone()),
            Self::Jinja(environment) => {
                let template = environment.get_template(NAME);
                let rendered =
                    template.and_then(|template| template.render_captured((scope.variables)()));
                let instructions = match &rendered {
                    Ok(rendered) => rendered.state().fuel_levels().unwrap_or_default().0 as usize,
                    Err(error) if error.kind() == minijinja::ErrorKind::OutOfFuel => usize::MAX,
                    Err(_) => 0,
                };
                scope
                    .budget
                    .spend(instructions.saturating_mul(limits::INSTRUCTION_BYTES))?;
                rendered
                    .map(|rendered| rendered.into_output())
                    .map_err(|error| failed(explain(&error)))
            }
        }
    }
}

fn check_depth(text: &str) -> Result<(), String> {
    let (mut bytes, mut branches) = (text.bytes().peekable(), 0);
    while let Some(byte) = bytes.next() {
        if byte != b'{' || bytes.next_if(|it| b"{%".contains(it)).is_none() {
            continue;
        }
        let code = rest_of_tag(&mut bytes);
        if code.len() > LONGEST_TAG {
            let problem =
                format!("a template tag has more than {LONGEST_TAG} bytes outside quotes");
            return Err(problem + "; split it with `{% set %}`");
        }
        branches += usize::from(code.contains("elif"));
    }
    if branches > MOST_BRANCHES {
        return Err(format!(
            "a template has more than {MOST_BRANCHES} `elif`; use several rules"
        ));
    }
    Ok(())
}

/// Reads up to the brace that closes a tag, and leaves out what is quoted.
fn rest_of_tag(bytes: &mut impl Iterator<Item = u8>) -> String {
    let (mut code, mut quote, mut braces) = (String::new(), None, 1);
    while braces > 0
        && let Some(byte) = bytes.next()
    {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, _) => {
                braces += i32::from(byte == b'{') - i32::from(byte == b'}');
                code.push(byte.into());
            }
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(open), _) if byte == open => quote = None,
            (Some(_), _) => {}
        }
    }
    code
}

fn compile(text: String) -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.set_fuel(Some(limits::TEMPLATE_INSTRUCTIONS as u64));
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.add_template_owned(NAME, text)?;
    Ok(environment)
}

fn failed(problem: String) -> Failure {
    Failure::new(ErrorKind::Internal, format_args!("the script's {problem}"))
}

/// What went wrong, without the name and line that only minijinja knows.
fn explain(error: &minijinja::Error) -> String {
    let detail = error.detail().map(|it| format!(": {it}"));
    format!("template {}{}", error.kind(), detail.unwrap_or_default())
}

/// JSON whose strings are templates. A string that is one whole expression keeps that value's type.
#[derive(Debug, Clone)]
pub(crate) enum JsonTemplate {
    Scalar(Value),
    Text(Template),
    Expression(Template),
    Array(Vec<Self>),
    Object(BTreeMap<String, Self>),
}

impl JsonTemplate {
    pub(crate) fn parse(json: Value, known: &[&str]) -> Result<Self, String> {
        Ok(match json {
            Value::String(text) => match sole_expression(&text) {
                Some(it) => Self::Expression(Template::parse(
                    format!("{{{{ ({it}) | tojson }}}}"),
                    known,
                )?),
                None => Self::Text(Template::parse(text, known)?),
            },
            Value::Array(items) => {
                let items = items.into_iter().map(|it| Self::parse(it, known));
                Self::Array(items.collect::<Result<_, _>>()?)
            }
            Value::Object(members) => {
                let members = members.into_iter();
                let members = members.map(|(key, it)| Ok((key, Self::parse(it, known)?)));
                Self::Object(members.collect::<Result<_, String>>()?)
            }
            scalar => Self::Scalar(scalar),
        })
    }

    pub(crate) fn render(&self, scope: Scope) -> Rendered<Value> {
        match self {
            Self::Scalar(value) => Ok(value.clone()),
            Self::Text(template) => template.render(scope).map(Value::from),
            Self::Expression(template) => serde_json::from_str(&template.render(scope)?)
                .map_err(|error| failed(format!("template gives no JSON: {error}"))),
            Self::Array(items) => items.iter().map(|it| it.render(scope)).collect(),
            Self::Object(members) => members
                .iter()
                .map(|(key, it)| Ok((key.clone(), it.render(scope)?)))
                .collect(),
        }
    }
}

fn sole_expression(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("{{")?.strip_suffix("}}")?;
    (!inner.contains("{{")).then(|| inner.trim_matches('-'))
}

#[cfg(test)]
mod tests {
    use minijinja::context;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_whole_expression_keeps_its_type() {
        let json =
            json!({ "n": "{{ n + 1 }}", "text": "{{ n }} <{{ n }}>\n", "gone": "{{ n.x.y }}" });
        let template = JsonTemplate::parse(json, &["n"]).unwrap();
        assert_eq!(
            template
                .render(Scope {
                    variables: &|| context!(n => 1),
                    budget: &Budget::default()
                })
                .unwrap(),
            json!({ "n": 2, "text": "1 <1>\n", "gone": null })
        );
    }

    #[test]
    fn no_chain_overflows_the_stack() {
        let tag = |link: &str, links| format!("{{{{n{}}}}}", link.repeat(links));
        for link in ["+1", ".a", "|e", "()", "[0]"] {
            let longest = tag(link, (LONGEST_TAG - 2) / link.len());
            Template::parse(longest + &"prose }} ".repeat(1000), &["n"]).unwrap();
            let problem = Template::parse(tag(link, 100_000), &["n"]).unwrap_err();
            assert!(problem.contains("more than"), "{problem}");
        }
        Template::parse(tag(&format!("~'{}'", r"a\' ".repeat(1000)), 2), &["n"]).unwrap();
        assert!(Template::parse(tag("~'}}'", 100_000), &["n"]).is_err());
        let branches = |count| format!("{{% if n %}}{}{{% endif %}}", "{% elif n %}".repeat(count));
        Template::parse(branches(MOST_BRANCHES), &["n"]).unwrap();
        assert!(Template::parse(branches(100_000), &["n"]).is_err());
    }

    #[test]
    fn a_misspelled_variable_is_refused() {
        let problem = Template::parse("{{ txet }}".into(), &["text", "data"]).unwrap_err();
        assert!(problem.ends_with("did you mean `text`?"), "{problem}");
    }
}
