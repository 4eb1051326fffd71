//! The curl lines that reproduce an exchange, after the calls that made its task.

use http::HeaderName;
use serde_json::Value;

use super::{
    Evidence,
    secrets::MASK,
    shell::{ShellWord, variable_for},
};
use crate::{Binding, Caller, Credentials, Settings};

/// A longer chain is no help to a reader, so the last call then stands alone with its real ids.
const MOST_CALLS: usize = 6;
/// A shorter id could match text that is no id.
const SHORTEST_ID: usize = 6;
const ADDED_BY_CURL: [&str; 4] = ["accept-encoding", "content-length", "host", "user-agent"];

/// An id that the agent chose, and that a replay has to read from the reply again.
struct Issued {
    value: String,
    variable: String,
    jq_path: String,
    by: usize,
}

/// How curl reaches the agent.
#[derive(Debug, Clone)]
pub(crate) struct Curl {
    /// Such as `curl --cacert ca.pem`.
    command: String,
    /// The headers that the user gave to the main caller, and to the outsider.
    given: [Vec<HeaderName>; 2],
}

impl Curl {
    pub(crate) fn new(command: String, settings: &Settings) -> Self {
        let names = |caller: &Credentials| caller.headers.keys().cloned().collect();
        let outsiders = settings.outsider.as_ref().map(names).unwrap_or_default();
        let given = [names(&settings.credentials), outsiders];
        Self { command, given }
    }

    fn is_given(&self, header: &str, caller: Caller) -> bool {
        let names = &self.given[usize::from(caller == Caller::Outsider)];
        names.iter().any(|name| name == header)
    }
}

/// Shell lines that repeat the last of these exchanges. Empty if curl cannot make that call.
pub(super) fn lines(exchanges: &[Evidence], curl: Option<&Curl>) -> Vec<String> {
    let (Some(curl), Some((last, earlier))) = (curl, exchanges.split_last()) else {
        return Vec::new();
    };
    if !can_replay(last) {
        return Vec::new();
    }
    let (mut calls, mut ids) = lead_up(earlier, last);
    if calls.len() >= MOST_CALLS {
        (calls, ids) = Default::default();
    }
    let command = |call, flags| format!("{} {flags}{}", curl.command, arguments(call, &ids, curl));
    let mut lines = Vec::new();
    for index in calls {
        let call = &earlier[index];
        let issued: Vec<_> = ids.iter().filter(|id| id.by == index).collect();
        lines.extend(captures(command(call, "-sS"), call, &issued));
    }
    lines.push(command(last, "-isS"));
    lines
}

fn can_replay(call: &Evidence) -> bool {
    let body = &call.request.body;
    let is_whole = !body.ends_with('…') && !body.contains(['\0', char::REPLACEMENT_CHARACTER]);
    call.binding != Binding::Grpc && call.operation != "webhook" && is_whole
}

fn mentions(call: &Evidence, value: &str) -> bool {
    call.url.contains(value) || call.request.body.contains(value)
}

/// The earlier calls that made or changed what the last one names, and the ids that link them.
fn lead_up(earlier: &[Evidence], last: &Evidence) -> (Vec<usize>, Vec<Issued>) {
    let mut unused = issued_ids(earlier);
    let mut used: Vec<Issued> = unused
        .extract_if(.., |id| mentions(last, &id.value))
        .collect();
    let mut calls = Vec::new();
    for (index, call) in earlier.iter().enumerate().rev() {
        let changes = |id: &Issued| !only_reads(call) && mentions(call, &id.value);
        if can_replay(call) && used.iter().any(|id| id.by == index || changes(id)) {
            used.extend(unused.extract_if(.., |id| mentions(call, &id.value)));
            calls.insert(0, index);
        }
    }
    (calls, used)
}

fn only_reads(call: &Evidence) -> bool {
    ["Get", "List", "Subscribe"]
        .iter()
        .any(|verb| call.operation.starts_with(verb))
}

fn issued_ids(calls: &[Evidence]) -> Vec<Issued> {
    const PLACES: [(&str, &str); 6] = [
        ("/task/id", "task"),
        ("/task/contextId", "context"),
        ("/message/contextId", "context"),
        ("/tasks/0/id", "task"),
        ("/id", "id"),
        ("/nextPageToken", "page"),
    ];
    let mut ids: Vec<Issued> = Vec::new();
    for (by, call) in calls
        .iter()
        .enumerate()
        .filter(|(_, call)| can_replay(call))
    {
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
        for (place, name) in PLACES {
            let pointer = format!("{envelope}{place}");
            if let Some(value) = reply.pointer(&pointer).and_then(Value::as_str)
                && value.len() >= SHORTEST_ID
                && !mentions(call, value)
                && ids.iter().all(|id| id.value != value)
            {
                let nth = ids
                    .iter()
                    .filter(|id| id.variable.starts_with(name))
                    .count()
                    + 1;
                ids.push(Issued {
                    value: value.to_owned(),
                    variable: format!("{name}{nth}"),
                    jq_path: pointer.replace("/0", "[0]").replace('/', "."),
                    by,
                });
            }
        }
    }
    ids
}

/// The lines that run a call and keep the ids in its reply.
fn captures(mut command: String, call: &Evidence, ids: &[&Issued]) -> Vec<String> {
    let (mut flags, mut start) = ("-r", "");
    if !call.events.is_empty() {
        command.push_str(" | sed -n 's/^data://p'");
        (flags, start) = ("-nr", "input");
    }
    let read = |id: &Issued, source: &str| {
        let filter = ShellWord::new(format!("{start}{}", id.jq_path));
        format!("{}=$({source} | jq {flags} {filter})", id.variable)
    };
    match ids {
        [] => vec![format!("{command} >/dev/null")],
        [id] => vec![read(id, &command)],
        _ => std::iter::once(format!("reply=$({command})"))
            .chain(ids.iter().map(|id| read(id, r#"printf %s "$reply""#)))
            .collect(),
    }
}

fn arguments(call: &Evidence, ids: &[Issued], curl: &Curl) -> String {
    let with_ids = |text: &str| {
        let substitute = |word: ShellWord, id: &Issued| word.substitute(&id.value, &id.variable);
        ids.iter().fold(ShellWord::new(text), substitute)
    };
    let body = &call.request.body;
    let mut line = String::new();
    if !call.events.is_empty() {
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
        with_credential(with_ids(&url), call.caller, "api-key")
    );
    for (name, value) in &call.request.headers {
        if !ADDED_BY_CURL.contains(&name.as_str()) {
            line += &format!(" -H {}", header(name, value, call.caller, curl));
        }
    }
    if !body.is_empty() {
        let headers = &call.request.headers;
        if headers.iter().all(|(name, _)| name != "content-type") {
            line += " -H content-type:";
        }
        line += &format!(" --data-raw {}", with_ids(body));
    }
    line
}

fn header(name: &str, value: &str, caller: Caller, curl: &Curl) -> ShellWord {
    if value.is_empty() {
        return ShellWord::new(format!("{name};"));
    }
    let (value, option) = if value == MASK && (curl.is_given(name, caller) || name == "cookie") {
        (MASK.to_owned(), format!("header {name}"))
    } else if name == "authorization" && value.contains(MASK) {
        (format!("Bearer {MASK}"), "bearer".to_owned())
    } else {
        (value.to_owned(), "api-key".to_owned())
    };
    with_credential(ShellWord::new(format!("{name}: {value}")), caller, &option)
}

fn with_credential(word: ShellWord, caller: Caller, option: &str) -> ShellWord {
    match caller {
        Caller::Outsider => word.substitute(MASK, &variable_for(&format!("outsider {option}"))),
        _ => word.substitute(MASK, &variable_for(option)),
    }
}
