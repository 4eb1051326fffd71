//! One static page: the verdict, each cause with its exchanges, and a matrix of areas by bindings.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Environment, Value, context, value::Serde};
use serde::Serialize;

use super::{cause::Cause, indent::pretty, review::Review, tally::Status};
use crate::printable::printable_lines;

/// How many of an example's exchanges are shown, counting back from the one that shows the cause.
const MOST_EXCHANGES: usize = 8;

#[derive(Serialize)]
struct Check<'a> {
    status: Status,
    label: String,
    scenario: &'a str,
    title: &'a str,
    reason: Option<&'a str>,
}

pub(super) fn render(review: &Review) -> String {
    let mut templates = Environment::new();
    // Every value passes through here, so nothing in the template can forget to escape.
    templates.set_formatter(|output, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => {
            minijinja::escape_formatter(output, state, &printable_lines(text).into())
        }
        _ => minijinja::escape_formatter(output, state, value),
    });
    templates.add_filter("pretty", pretty);
    let columns = Status::columns(review.policy).into_iter();
    let columns: Vec<_> = columns.map(|it| (it, it.to_string())).collect();
    let tallies = review.tallies.iter();
    let tallies: Vec<_> = tallies.map(|it| (it.label(), &it.counts)).collect();
    let results = review.report.results.iter();
    let bindings: BTreeSet<_> = results.map(|it| it.versioned_binding()).collect();
    let page = context! {
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
        verdict => Serde(review.verdict),
        verdict_text => review.verdict.to_string(),
        headline => review.headline(),
        subject => review.subject(),
        totals => review.totals(),
        version => &review.report.kit_version,
        notes => Serde(&review.report.notes),
        timelines => Serde(review.timelines),
        hints => Serde(&review.hints),
        columns => Serde(columns),
        tallies => Serde(tallies),
        bindings => Serde(bindings),
        areas => Serde(areas(review)),
        next_step => Serde(&review.next_step),
        broken_rules => Vec::from_iter(review.broken_rules().map(|(heading, causes)| {
            context! { heading, causes => Vec::from_iter(causes.into_iter().map(cause)) }
        })),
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
        let status = Status::of(result, review.policy);
        let cell = areas
            .entry(area)
            .or_default()
            .entry(result.versioned_binding().to_string());
        cell.or_default().push(Check {
            status,
            label: status.to_string(),
            scenario: &result.scenario,
            title: &result.title,
            reason: result.reason.as_deref(),
        });
    }
    areas
}

fn cause(cause: &Cause) -> Value {
    let first_shown = cause.exchanges.len().saturating_sub(MOST_EXCHANGES);
    context! {
        severity => Serde(cause.severity),
        title => cause.title,
        citation => cause.citation(),
        section_url => cause.section_url(),
        summary => cause.summary(),
        profile => Serde(cause.profile),
        statement => &cause.statement,
        facts => Serde(cause.facts()),
        commands => cause.commands(),
        exchanges => Serde(&cause.exchanges[first_shown..]),
    }
}
