//! A script's card has to be valid, and true of what the fixture mounts.

use std::{collections::BTreeSet, sync::Arc};

use a2a_tck_schemas::{
    descriptor,
    model::{AgentCard, security_scheme::Scheme},
    protojson,
    yaml::{Location, suggestion},
};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use super::{Checked, refuse, refuse_if};
use crate::{
    script::{CardFields, Script, card, oauth::Client},
    security::Security,
};

pub(super) fn check(script: &Script) -> Checked {
    for (key, field) in script
        .card
        .iter()
        .chain(script.extended_card.iter().flatten())
    {
        single_field(key, &field.value, field.referenced)?;
    }
    let card = card::public(&[script], "");
    skills(&card, &script.card)?;
    if let Some(fields) = &script.extended_card {
        skills(&card::extended(&card, &[script], ""), fields)?;
    }
    let mut places = card
        .security_schemes
        .values()
        .filter_map(|it| match &it.scheme {
            Some(Scheme::ApiKeySecurityScheme(key)) => Some(key.location.as_str()),
            _ => None,
        });
    refuse_if(
        places.any(|it| !matches!(it, "header" | "query" | "cookie")),
        place(&script.card, "securitySchemes"),
        "an API key has an unknown `location`",
        "use header, query or cookie",
    )?;
    let claimed = card
        .capabilities
        .as_ref()
        .is_some_and(|it| it.extended_agent_card());
    refuse_if(
        claimed != script.extended_card.is_some(),
        place(&script.card, "capabilities"),
        "`extendedAgentCard` contradicts the script",
        "leave it out: it is true exactly when the script has an `extendedCard`",
    )?;
    clients(script)?;
    callers(script, &card)
}

fn place(fields: &CardFields, key: &str) -> Location {
    fields
        .get(key)
        .map_or(Location::UNKNOWN, |it| it.referenced)
}

fn single_field(key: &str, value: &Value, at: Location) -> Checked {
    let fix = match key {
        "supportedInterfaces" | "url" => Some("use `bindings`, `path`, `tenants` or --public-url"),
        "signatures" if *value != json!([]) => Some("use `policy: { signCard: true }`"),
        _ => None,
    };
    if let Some(fix) = fix {
        return refuse(
            at,
            format_args!("`{key}` follows from what the fixture serves"),
            fix,
        );
    }
    let alone = json!({ key: value });
    if let Err(mismatch) = protojson::from_value::<AgentCard>(&alone) {
        return refuse(
            at,
            mismatch,
            "write it as section 4.4 of the specification does, \
             with quotes around text such as \"1.0\"",
        );
    }
    let card = descriptor::message("AgentCard").expect("the proto has an AgentCard");
    member(&card, key, value, at)
}

/// Parsing ignores unknown fields and missing ones, which in a script are mistakes.
fn member(message: &MessageDescriptor, key: &str, value: &Value, at: Location) -> Checked {
    let Some(field) = message.get_field_by_json_name(key) else {
        let fields: Vec<_> = message.fields().collect();
        let fix = suggestion(key, fields.iter().map(FieldDescriptor::json_name));
        return refuse(
            at,
            format_args!("{} has no field `{key}`", message.name()),
            fix,
        );
    };
    if descriptor::is_required(&field) && (value.is_null() || *value == json!([]) || value == "") {
        return missing(message, &field, at);
    }
    let (kind, values): (_, Vec<_>) = match (field.kind(), value) {
        (Kind::Message(entry), Value::Object(members)) if field.is_map() => (
            entry.map_entry_value_field().kind(),
            members.values().collect(),
        ),
        (kind, Value::Array(items)) => (kind, items.iter().collect()),
        (kind, value) => (kind, vec![value]),
    };
    match kind {
        Kind::Message(inner) if inner.package_name() == descriptor::PACKAGE => {
            let mut objects = values.into_iter().filter_map(Value::as_object);
            objects.try_for_each(|members| object(&inner, members, at))
        }
        _ => Ok(()),
    }
}

fn object(message: &MessageDescriptor, members: &Map<String, Value>, at: Location) -> Checked {
    for (key, value) in members {
        member(message, key, value, at)?;
    }
    let is_choice = message.oneofs().any(|it| !it.is_synthetic());
    message.fields().try_for_each(|field| {
        let needed = descriptor::is_required(&field) || (is_choice && members.is_empty());
        match members.get(field.json_name()) {
            None if needed => missing(message, &field, at),
            _ => Ok(()),
        }
    })
}

fn missing(message: &MessageDescriptor, field: &FieldDescriptor, at: Location) -> Checked {
    let (message, field) = (message.name(), field.json_name());
    let problem = format_args!("{message} requires `{field}` (5.7)");
    refuse(
        at,
        problem,
        format_args!("give `{field}` a value that is not empty"),
    )
}

fn skills(card: &AgentCard, fields: &CardFields) -> Checked {
    let mut ids = BTreeSet::new();
    for skill in &card.skills {
        if !ids.insert(&skill.id) {
            let problem = format_args!("two skills have the id `{}`", skill.id);
            return refuse(place(fields, "skills"), problem, "give each its own id");
        }
    }
    let of_skills = card.skills.iter().flat_map(|it| &it.security_requirements);
    let requirements = (of_skills.map(|it| ("skills", it))).chain(
        card.security_requirements
            .iter()
            .map(|it| ("securityRequirements", it)),
    );
    for (key, requirement) in requirements {
        let mut names = requirement.schemes.keys();
        if let Some(name) = names.find(|it| !card.security_schemes.contains_key(*it)) {
            let fix = "declare it there, or use the name of a scheme that is declared";
            let problem = format_args!("`securitySchemes` does not declare `{name}`");
            return refuse(place(fields, key), problem, fix);
        }
    }
    Ok(())
}

fn clients(script: &Script) -> Checked {
    let Some(oauth) = &script.oauth else {
        return Ok(());
    };
    refuse_if(
        oauth.clients.is_empty(),
        Location::UNKNOWN,
        "`oauth` has no clients",
        "list one, such as `{ id: app, secret: app-secret }`",
    )?;
    let mut ids = BTreeSet::new();
    oauth.clients.iter().try_for_each(|client| {
        let Client { id, secret, .. } = &client.value;
        refuse_if(
            id.is_empty() || secret.is_empty() || !ids.insert(id),
            client.referenced,
            "this client repeats an id, or its id or secret is empty",
            "give each client its own id, and a secret",
        )
    })
}

fn callers(script: &Script, card: &AgentCard) -> Checked {
    let (callers, oauth) = (script.callers.as_deref(), script.oauth.as_ref());
    let security = Security::new(card, callers, oauth, Arc::default());
    let mut seen = BTreeSet::new();
    for caller in script.callers.iter().flatten() {
        let secrets = caller.value.secrets().map(|it| ("secret", it));
        refuse_if(
            !secrets
                .chain([("name", &*caller.value.name)])
                .all(|it| seen.insert(it)),
            caller.referenced,
            "this caller repeats a name or a credential",
            "give each caller its own",
        )?;
        refuse_if(
            !security.could_identify(&caller.value),
            caller.referenced,
            "this caller has no credentials that the card's security accepts",
            "add `bearer`, `apiKey` or `basic` \
             to match `securitySchemes` and `securityRequirements`",
        )?;
    }
    let needs_callers = !card.security_requirements.is_empty() || script.extended_card.is_some();
    refuse_if(
        needs_callers && !security.could_identify_anyone(),
        place(&script.card, "securitySchemes"),
        "nobody could sign in with these schemes",
        "add `callers`, and a bearer, basic, API key, OAuth 2 or OpenID Connect scheme",
    )
}
