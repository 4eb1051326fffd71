//! Checks on the values of a request (3.3.2, 5.7).

use a2a_tck_schemas::{
    ErrorKind, Version,
    model::{AgentCard, Message, Role, part::Content},
};
use mime::Mime;

use crate::failure::Failure;

pub(super) fn required<'a>(field: &str, value: &'a str) -> Result<&'a str, Failure> {
    if value.is_empty() {
        Err(Failure::missing(field))
    } else {
        Ok(value)
    }
}

/// How many messages of a history to show.
pub(super) fn history_length(field: &str, asked: Option<i32>) -> Result<usize, Failure> {
    let length = asked.map_or(Ok(usize::MAX), usize::try_from);
    length.map_err(|_| Failure::invalid(field, "this may not be negative"))
}

pub(super) fn message(
    message: &Message,
    card: &AgentCard,
    version: Version,
) -> Result<(), Failure> {
    required("message.messageId", &message.message_id)?;
    if message.role() != Role::User {
        let role = match version {
            Version::V0_3 => "`user`",
            Version::V1_0 => "ROLE_USER",
        };
        return Err(Failure::invalid(
            "message.role",
            format_args!("a client's message has the role {role}"),
        ));
    }
    if message.parts.is_empty() {
        return Err(Failure::invalid(
            "message.parts",
            "at least one part is required",
        ));
    }
    for (index, part) in message.parts.iter().enumerate() {
        let invalid = |problem| {
            Err(Failure::invalid(
                &format!("message.parts[{index}]"),
                problem,
            ))
        };
        match &part.content {
            None => return invalid("a part has one of `text`, `raw`, `url` and `data`"),
            Some(Content::Url(url)) if url.is_empty() => return invalid("its `url` is empty"),
            Some(_) => media_type(&part.media_type, card)?,
        }
    }
    Ok(())
}

fn media_type(sent: &str, card: &AgentCard) -> Result<(), Failure> {
    let of_skills = card.skills.iter().flat_map(|skill| &skill.input_modes);
    let modes = card.default_input_modes.iter().chain(of_skills);
    if sent.is_empty() || modes.clone().any(|mode| mode == sent || covers(mode, sent)) {
        return Ok(());
    }
    let modes: Vec<_> = modes.map(String::as_str).collect();
    Err(Failure::new(
        ErrorKind::ContentTypeNotSupported,
        format_args!("this agent takes {}, and not {sent}", modes.join(", ")),
    ))
}

fn covers(mode: &str, sent: &str) -> bool {
    // Real cards often give a type alone, such as `text`.
    if sent.split('/').next() == Some(mode) {
        return true;
    }
    let (Ok(mode), Ok(sent)) = (mode.parse::<Mime>(), sent.parse::<Mime>()) else {
        return false;
    };
    let fits = |wanted, actual| wanted == mime::STAR || wanted == actual;
    mode.essence_str() == sent.essence_str()
        || (mode.subtype() == mime::STAR && fits(mode.type_(), sent.type_()))
}
