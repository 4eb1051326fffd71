//! One static page: the verdict, a matrix of areas by bindings, and each cause with its exchanges.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Environment, Value, context, value::Serde};
use serde::Serialize;

use super::{Review, cause::Cause, tally::Standing, text::printable_lines};

/// How many of an example's exchanges are shown, counting back from the telling one.
const MOST_EXCHANGES: usize = 8;

#[derive(Serialize)]
struct Check<'a> {
    standing: Standing,
    label: String,
    scenario: &'a str,
    title: &'a str,
    reason: Option<&'a str>,
}

pub(super) fn render(review: &Review) -> String {
    let mut templates = Environment::new();
    // Every value passes through here, so nothing in the template can forget to escape.
    templates.set_formatter(|output, state, value| {
        match value.as_str().filter(|_| !value.is_safe()) {
            Some(text) => minijinja::escape_formatter(output, state, &printable_lines(text).into()),
            None => minijinja::escape_formatter(output, state, value),
        }
    });
    templates.add_filter("pretty", pretty);
    let columns = Standing::columns(review.policy);
    let bindings: BTreeSet<_> = review.tallies.iter().map(|tally| tally.binding).collect();
    let page = context! {
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
        verdict => Serde(review.verdict),
        verdict_text => review.verdict.to_string(),
        headline => review.headline(),
        subject => review.subject(),
        effort => review.effort(),
        version => &review.report.kit_version,
        notes => Serde(&review.report.notes),
        hints => Serde(&review.hints),
        columns => Serde(columns.iter().map(|column| (column, column.to_string())).collect::<Vec<_>>()),
        tallies => Serde(review.tallies.iter().map(|tally| (tally.label(), &tally.counts)).collect::<Vec<_>>()),
        bindings => Serde(bindings),
        areas => Serde(areas(review)),
        causes => review.causes.iter().map(cause).collect::<Vec<_>>(),
    };
    let page = templates.render_named_str("page.html", include_str!("page.html"), page);
    page.expect("the template fits its context")
}

/// The checks by area, then by binding.
fn areas<'a>(review: &Review<'a>) -> BTreeMap<&'a str, BTreeMap<String, Vec<Check<'a>>>> {
    let mut areas: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for result in &review.report.results {
        let area = result.scenario.split('/').next().unwrap_or_default();
        let standing = Standing::of(result, review.policy);
        let cell = areas
            .entry(area)
            .or_default()
            .entry(result.binding.to_string());
        cell.or_default().push(Check {
            standing,
            label: standing.to_string(),
            scenario: &result.scenario,
            title: &result.title,
            reason: result.reason.as_deref(),
        });
    }
    areas
}

fn cause(cause: &Cause) -> Value {
    context! {
        weight => Serde(cause.weight),
        title => cause.title,
        citation => cause.citation(),
        profile => Serde(cause.profile),
        statement => &cause.statement,
        facts => Serde(cause.facts()),
        commands => cause.commands(),
        exchanges => Serde(&cause.exchanges[cause.exchanges.len().saturating_sub(MOST_EXCHANGES)..]),
    }
}

/// Indents JSON without parsing it into values, which would hide duplicate keys and reorder the rest.
fn pretty(text: &str) -> String {
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return text.to_owned();
    }
    let (mut out, mut depth, mut in_string, mut escaped) = (String::new(), 0usize, false, false);
    let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth.min(24)));
    for c in text.chars() {
        match c {
            _ if in_string => {
                out.push(c);
                in_string = escaped || c != '"';
                escaped = !escaped && c == '\\';
            }
            '{' | '[' | ',' => {
                depth += usize::from(c != ',');
                out += &format!("{c}{}", new_line(depth));
            }
            '}' | ']' => {
                depth -= 1;
                out.truncate(out.trim_end().len());
                let gap = if out.ends_with(['{', '[']) {
                    String::new()
                } else {
                    new_line(depth)
                };
                out += &format!("{gap}{c}");
            }
            ':' => out += ": ",
            _ if c.is_whitespace() => {}
            _ => {
                out.push(c);
                in_string = c == '"';
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn indenting_keeps_order_duplicates_and_strings() {
        let indented = super::pretty(r#"{"b":[],"b":"x\", {y"}"#);
        assert_eq!(indented, "{\n  \"b\": [],\n  \"b\": \"x\\\", {y\"\n}");
    }
}
