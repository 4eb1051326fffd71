//! The secrets in the command line that starts an agent.

use std::{env, ops::Range, path::Path};

use crate::protocol::credential::{self, Found, is_secret_name};

/// The values in a command that are most likely secrets.
fn find(command: &str) -> Vec<Found<'_>> {
    let is_setting = |value: &str| {
        let is_switch = ["true", "false", "none", "yes", "off"].contains(&&*value.to_lowercase());
        is_switch
            || value.starts_with(['$', '~'])
            || value.contains("://")
            || Path::new(value).exists()
    };
    let mut found = credential::find(command, is_secret_name);
    found.retain(|credential| !is_setting(credential.value.as_str()));
    found
}

/// What the agent may print or repeat of its command: the secrets in it, and those in the variables
/// that it names.
pub(super) fn secrets(command: &str) -> Vec<String> {
    let variables = command.split('$').skip(1).filter_map(|rest| {
        let mut words = rest
            .trim_start_matches('{')
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = words.next().filter(|name| !name.is_empty())?;
        Some(format!("{name}='{}'", env::var(name).ok()?))
    });
    let texts = variables.chain([command.to_owned()]);
    let values =
        |text: String| Vec::from_iter(find(&text).iter().map(|it| it.value.as_str().to_owned()));
    texts.flat_map(values).collect()
}

/// The command with a variable in place of each secret, and the names of those variables. `known`
/// has further secrets, each with its variable.
pub(super) fn with_variables(command: &str, known: &[(String, String)]) -> (String, Vec<String>) {
    let mut places: Vec<(Range<usize>, String)> = Vec::new();
    for (secret, variable) in known {
        let found = command.match_indices(secret.as_str());
        places.extend(found.map(|(at, _)| (at..at + secret.len(), variable.clone())));
    }
    for Found { name, value } in find(command) {
        let mut name = name.replace(['-', '.'], "_").to_uppercase();
        while (places.iter())
            .any(|(place, taken)| *taken == name && command[place.clone()] != *value.as_str())
        {
            name.push_str("_2");
        }
        places.push((value.range(), name));
    }
    places.sort_by_key(|(place, _)| place.start);
    places.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    let (mut line, mut copied) = (String::new(), 0);
    for (place, name) in &places {
        line += &command[copied..place.start];
        line += &match open_quote(&command[..place.start]) {
            _ if cfg!(windows) => format!("%{name}%"),
            Some('"') => format!("${{{name}}}"),
            Some(_) => format!("'\"${{{name}}}\"'"),
            None if command[..place.start].ends_with(' ') => format!("\"${{{name}}}\""),
            None => format!("${{{name}}}"),
        };
        copied = place.end;
    }
    let mut names = Vec::from_iter(places.into_iter().map(|(_, name)| name));
    names.sort();
    names.dedup();
    (line + &command[copied..], names)
}

/// The quote that is still open at the end of a part of a command.
fn open_quote(start: &str) -> Option<char> {
    let quotes = start.chars().filter(|c| matches!(c, '\'' | '"'));
    quotes.fold(None, |open, quote| match open {
        None => Some(quote),
        Some(open) => (open != quote).then_some(open),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn secrets_become_variables_that_the_shell_expands() {
        let known = [("t0ken-t0ken".to_owned(), "A2A_TCK_BEARER".to_owned())];
        for (command, expected) in [
            (
                "PORT=9000 API_KEY=sk-1234 run",
                "PORT=9000 API_KEY=${API_KEY} run",
            ),
            (
                "run --api-key abc123 --auth none",
                r#"run --api-key "${API_KEY}" --auth none"#,
            ),
            ("KEY='a b c' run", r#"KEY=''"${KEY}"'' run"#),
            (
                r#"run "db://me:hunter2@h""#,
                r#"run "db://me:${PASSWORD}@h""#,
            ),
            ("A=sk-111 B=sk-222 run", "A=${KEY} B=${KEY_2} run"),
            ("ACCEPT=t0ken-t0ken run", "ACCEPT=${A2A_TCK_BEARER} run"),
            (
                "KEY=$KEY run --key Cargo.toml",
                "KEY=$KEY run --key Cargo.toml",
            ),
        ] {
            assert_eq!(with_variables(command, &known).0, expected);
        }
    }
}
