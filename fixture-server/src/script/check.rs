//! Refusing, before it is served, a script that would break the protocol or could not work.

mod card;
mod rules;

use std::{collections::BTreeSet, fmt::Display};

use a2a_tck_schemas::{
    Binding, Version,
    yaml::{Location, Mistake, Source, Spanned, suggestion},
};

use super::{NO_OAUTH, Script, Trouble, scalar::UrlPath};
use crate::{
    budget::Budget,
    paths,
    security::{self, Caller},
    v0_3,
};

pub(super) struct Problem {
    at: Location,
    problem: String,
    fix: String,
}

impl Problem {
    pub(super) fn within(self, source: Source) -> Mistake {
        source.mistake(self.at, self.problem, self.fix)
    }
}

type Checked = Result<(), Problem>;

fn refuse(at: Location, problem: impl Display, fix: impl Display) -> Checked {
    let (problem, fix) = (problem.to_string(), fix.to_string());
    Err(Problem { at, problem, fix })
}

fn refuse_if(broken: bool, at: Location, problem: &str, fix: &str) -> Checked {
    if broken {
        refuse(at, problem, fix)
    } else {
        Ok(())
    }
}

pub(super) fn file(scripts: &[Script]) -> Checked {
    let fix = "describe an agent with `card` and `rules`";
    refuse_if(
        scripts.is_empty(),
        Location::UNKNOWN,
        "the script is empty",
        fix,
    )?;
    let (mut mounts, budget) = (BTreeSet::new(), Budget::default());
    for script in scripts {
        let at = script
            .path
            .as_ref()
            .map_or(Location::UNKNOWN, |it| it.referenced);
        let fix = "give each agent its own `path`";
        refuse_if(
            !mounts.insert(script.mount()),
            at,
            "two agents have the same path",
            fix,
        )?;
        mount(script.mount(), at)?;
        interfaces(script)?;
        card::check(script)?;
        let callers = security::callers(script.callers.as_deref(), script.oauth.as_ref());
        rules::check(script, &callers, &budget)?;
        trouble(&script.trouble, &callers)?;
        let at_oauth = script.trouble.iter().find(|it| it.value.oauth.is_some());
        if let (Some(trouble), None) = (at_oauth, &script.oauth) {
            refuse(trouble.referenced, NO_OAUTH, "add `oauth` to the script")?;
        }
    }
    Ok(())
}

pub(super) fn trouble(all: &[Spanned<Trouble>], callers: &[Caller]) -> Checked {
    all.iter().try_for_each(|it| {
        known_callers(it.value.callers(), callers, it.referenced)?;
        let fix = "see the table of trouble in docs/control-api.md";
        it.value
            .check()
            .or_else(|problem| refuse(it.referenced, problem, fix))
    })
}

fn known_callers(names: &[String], callers: &[Caller], at: Location) -> Checked {
    let known = || callers.iter().map(|caller| &*caller.name);
    match names
        .iter()
        .find(|name| !known().any(|other| other == *name))
    {
        Some(name) => refuse(
            at,
            format_args!("no caller is named `{name}`"),
            suggestion(name, known()),
        ),
        None => Ok(()),
    }
}

fn mount(path: &str, at: Location) -> Checked {
    let fix = "choose a path like /booking";
    if !path.is_empty()
        && let Err(problem) = UrlPath::try_from(path.to_owned())
    {
        return refuse(at, problem, fix);
    }
    let is_taken = |segment| matches!(segment, "jsonrpc" | "rest" | ".well-known");
    let taken = path.starts_with(paths::CONTROL)
        || path.ends_with(paths::TOKEN)
        || path.split('/').any(is_taken);
    refuse_if(taken, at, "the fixture uses this path itself", fix)
}

fn interfaces(script: &Script) -> Checked {
    if let Some(bindings) = &script.bindings {
        let distinct: BTreeSet<_> = bindings
            .value
            .iter()
            .filter(|it| **it != Binding::Card)
            .collect();
        let broken = distinct.is_empty() || distinct.len() < bindings.value.len();
        let fix = "list some of jsonrpc, rest and grpc, each once";
        refuse_if(
            broken,
            bindings.referenced,
            "these bindings cannot be served",
            fix,
        )?;
    }
    if let Some(versions) = &script.versions {
        let at = versions.referenced;
        refuse_if(
            versions.value.is_empty(),
            at,
            "no version is listed",
            "list \"1.0\", \"0.3\" or both",
        )?;
        let bindings = script
            .bindings
            .as_ref()
            .map_or(script.default_bindings(), |it| &it.value);
        let tenants = script.tenants.as_ref().map_or(&[][..], |it| &it.value);
        let broken = versions.value.contains(&Version::V0_3) && !v0_3::can_serve(bindings, tenants);
        refuse_if(broken, at, v0_3::NEEDS, "leave out \"0.3\"")?;
    }
    if let Some(tenants) = &script.tenants {
        let broken = tenants.value.iter().any(String::is_empty);
        let fix = "name it, or leave it out";
        refuse_if(broken, tenants.referenced, "a tenant has no name", fix)?;
    }
    Ok(())
}
