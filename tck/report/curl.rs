//! The curl lines that reproduce an exchange, after the calls that made its task. Where a shell
//! script could not repeat what the kit did, there are none, since they would mislead.

use std::{collections::HashMap, sync::LazyLock};

use http::HeaderName;
use regex::Regex;
use serde_json::Value;

use super::{
    Evidence,
    secrets::MASK,
    shell::{ShellWord, variable_for},
};
use crate::{Binding, Caller, Settings};

/// A longer script is no help to a reader.
const MOST_CALLS: usize = 8;
/// A shorter id could match text that is no id.
const SHORTEST_ID: usize = 6;
const ADDED_BY_CURL: [&str; 4] = ["accept-encoding", "content-length", "host", "user-agent"];

/// How curl reaches the agent.
#[derive(Debug, Clone)]
pub(crate) struct Curl {
    /// Such as `curl --cacert ca.pem`.
    command: String,
    /// The headers that the user gave to each caller.
    given: HashMap<Caller, Vec<HeaderName>>,
}

/// A value that differs from one run to the next, and so is a shell variable.
struct Variable {
    name: String,
    value: String,
    /// The call whose reply has it, and the jq filter that reads it. The kit made up the others.
    source: Option<(usize, String)>,
}

impl Curl {
    pub(crate) fn new(command: String, settings: &Settings) -> Self {
        let names = |caller: Caller| {
            let headers = &settings.fixed_credentials(caller)?.headers;
            Some((caller, headers.keys().cloned().collect()))
        };
        let given = Caller::GIVEN.into_iter().filter_map(names).collect();
        Self { command, given }
    }

    /// Shell lines that repeat the last of these exchanges, and print each reply.
    pub(super) fn lines(&self, exchanges: &[Evidence]) -> Option<Vec<String>> {
        let last = exchanges.len().checked_sub(1)?;
        let (calls, variables) = needed_calls(exchanges);
        if calls.len() > MOST_CALLS || !calls.iter().all(|&it| can_repeat(&exchanges[it])) {
            return None;
        }
        let mut lines = Vec::new();
        if variables.iter().any(|variable| variable.source.is_none()) {
            lines.push("run=$(date +%s)".to_owned());
        }
        for (&index, next) in calls.iter().zip(calls[1..].iter().chain([&last])) {
            let call = &exchanges[index];
            let flags = if index == last { "-isS" } else { "-sS" };
            let command = format!(
                "{} {flags}{}",
                self.command,
                self.arguments(call, &variables)
            );
            let captures =
                String::from_iter(variables.iter().filter_map(|it| it.capture(index, call)));
            lines.push(match captures.as_str() {
                _ if index == last => command,
                "" => format!("{command}; echo"),
                _ => format!(r#"reply=$({command}); printf '%s\n' "$reply"{captures}"#),
            });
            lines
                .extend(pause(&exchanges[index..=*next]).map(|seconds| format!("sleep {seconds}")));
        }
        Some(lines)
    }

    fn arguments(&self, call: &Evidence, variables: &[Variable]) -> String {
        let with_variables = |text: &str| {
            let substitute = |word: ShellWord, it: &Variable| word.substitute(&it.value, &it.name);
            variables.iter().fold(ShellWord::new(text), substitute)
        };
        let (body, headers) = (&call.request.body, &call.request.headers);
        let mut line = String::new();
        if !call.events.is_empty() || call.ending.is_some() {
            let seconds = (call.duration_ms / 1000.0).ceil() + 1.0;
            line += &format!(" -N --max-time {seconds}");
        }
        if call.method != if body.is_empty() { "GET" } else { "POST" } {
            line += &format!(" -X {}", ShellWord::new(&call.method));
        }
        let url = call.url.replace("%5Bredacted%5D", MASK);
        if url.replace(MASK, "").contains(['[', '{']) {
            line += " --globoff";
        }
        line += &format!(
            " {}",
            with_credential(with_variables(&url), call.caller, "api-key")
        );
        for (name, value) in headers
            .iter()
            .filter(|(name, _)| !ADDED_BY_CURL.contains(&&**name))
        {
            line += &format!(" -H {}", self.header(name, value, call.caller));
        }
        if !body.is_empty() {
            if headers.iter().all(|(name, _)| name != "content-type") {
                line += " -H content-type:";
            }
            line += &format!(" --data-raw {}", with_variables(body));
        }
        line
    }

    fn header(&self, name: &str, value: &str, caller: Caller) -> ShellWord {
        let mut given = self.given.get(&caller.owner()).into_iter().flatten();
        let is_given = name == "cookie" || given.any(|header| header == name);
        let (value, option) = match value {
            "" => return ShellWord::new(format!("{name};")),
            MASK if is_given => (value.to_owned(), format!("header {name}")),
            MASK if name == "authorization" => (format!("Bearer {MASK}"), "bearer".to_owned()),
            _ => (value.to_owned(), "api-key".to_owned()),
        };
        with_credential(ShellWord::new(format!("{name}: {value}")), caller, &option)
    }
}

impl Variable {
    /// The command that reads it from `$reply`, if that is the reply that has it.
    fn capture(&self, index: usize, call: &Evidence) -> Option<String> {
        let (_, filter) = self.source.as_ref().filter(|(by, _)| *by == index)?;
        let jq = if call.events.is_empty() {
            format!("jq -r {}", ShellWord::new(filter))
        } else {
            format!(
                "sed -n 's/^data://p' | jq -nr {}",
                ShellWord::new(format!("input{filter}"))
            )
        };
        Some(format!(r#"; {}=$(printf %s "$reply" | {jq})"#, self.name))
    }
}

fn with_credential(word: ShellWord, caller: Caller, option: &str) -> ShellWord {
    word.substitute(MASK, &variable_for(&caller.option(option)))
}

fn can_repeat(call: &Evidence) -> bool {
    let body = &call.request.body;
    let is_whole = !body.ends_with('…') && !body.contains(['\0', char::REPLACEMENT_CHARACTER]);
    call.binding != Binding::Grpc && call.operation != "webhook" && is_whole && !call.concurrent
}

fn mentions(call: &Evidence, value: &str) -> bool {
    call.url.contains(value) || call.request.body.contains(value)
}

fn is_read(call: &Evidence) -> bool {
    let verbs = ["Get", "List", "Subscribe", "webhook"];
    verbs.iter().any(|verb| call.operation.starts_with(verb))
}

/// The last call and the earlier ones that made or changed what it names, with the values that link
/// them. A list may show any of the tasks.
fn needed_calls(exchanges: &[Evidence]) -> (Vec<usize>, Vec<Variable>) {
    let last = exchanges.len() - 1;
    let is_list = exchanges[last].operation == "ListTasks" && exchanges[last].status == Some(200);
    let mut unused = variables(exchanges);
    let (mut calls, mut used) = (Vec::new(), Vec::<Variable>::new());
    for (index, call) in exchanges.iter().enumerate().rev() {
        let gives = |it: &Variable| it.source.as_ref().is_some_and(|(by, _)| *by == index);
        let changes = is_list || used.iter().any(|it| mentions(call, &it.value));
        if index == last || used.iter().any(gives) || (changes && !is_read(call)) {
            used.extend(unused.extract_if(.., |it| mentions(call, &it.value)));
            calls.insert(0, index);
        }
    }
    (calls, used)
}

fn variables(calls: &[Evidence]) -> Vec<Variable> {
    const PLACES: [(&str, &str); 11] = [
        ("/task/id", "task"),
        ("/task/contextId", "context"),
        ("/task/status/timestamp", "time"),
        ("/message/contextId", "context"),
        ("/tasks/0/id", "task"),
        ("/tasks/0/status/timestamp", "time"),
        ("/id", "id"),
        ("/contextId", "context"),
        ("/status/timestamp", "time"),
        ("/pushNotificationConfig/id", "id"),
        ("/nextPageToken", "page"),
    ];
    // Its last ten digits become the time, so that an agent does not take the call for a repeat.
    static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:messageId|contextId)":"[0-9a-f-]{26}([0-9a-f]{10})""#)
            .expect("the pattern is valid")
    });
    let mut variables: Vec<Variable> = Vec::new();
    for (by, call) in calls.iter().enumerate() {
        for made_up in MADE_UP.captures_iter(&call.request.body) {
            if variables.iter().all(|it| !it.value.ends_with(&made_up[1])) {
                let (name, value) = ("run".to_owned(), made_up[1].to_owned());
                variables.push(Variable {
                    name,
                    value,
                    source: None,
                });
            }
        }
        let text = call
            .events
            .first()
            .map_or(&call.response.body, |event| &event.data);
        let reply: Value = serde_json::from_str(text).unwrap_or_default();
        let envelope = if call.binding == Binding::JsonRpc {
            "/result"
        } else {
            ""
        };
        for (place, kind) in PLACES {
            let pointer = format!("{envelope}{place}");
            let Some(value) = reply.pointer(&pointer).and_then(Value::as_str) else {
                continue;
            };
            let filter = pointer.replace("/0", "[0]").replace('/', ".");
            let in_url = url::form_urlencoded::byte_serialize(value.as_bytes()).collect::<String>();
            for (value, filter) in [
                (value.to_owned(), filter.clone()),
                (in_url.replace('+', "%20"), filter + "|@uri"),
            ] {
                let is_new = !calls[..=by].iter().any(|call| mentions(call, &value))
                    && variables.iter().all(|it| it.value != value);
                if is_new && value.len() >= SHORTEST_ID {
                    let nth = 1 + variables
                        .iter()
                        .filter(|it| it.name.starts_with(kind))
                        .count();
                    let (name, source) = (format!("{kind}{nth}"), Some((by, filter)));
                    variables.push(Variable {
                        name,
                        value,
                        source,
                    });
                }
            }
        }
    }
    variables
}

/// How many seconds to wait between the first and the last of these calls, if the kit polled in
/// between until a working task had settled.
fn pause(calls: &[Evidence]) -> Option<f64> {
    static ACTIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)"state":\s*"(?:TASK_STATE_)?(?:submitted|working)""#)
            .expect("the pattern is valid")
    });
    let is_active = |call: &Evidence| {
        ACTIVE.is_match(
            call.events
                .last()
                .map_or(&call.response.body, |it| &it.data),
        )
    };
    let (first, later) = calls.split_first()?;
    let mut reads = later.iter().filter(|call| call.operation == "GetTask");
    let settled = reads.find(|read| read.status == Some(200) && !is_active(read))?;
    is_active(first).then(|| ((settled.started_ms - first.started_ms) / 1000.0).ceil() + 1.0)
}
