//! One interface of an agent: it builds requests as a correct client would, and sends them.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use a2a_tck_schemas::{Operation, Version, header, media_type};
use http::{HeaderName, HeaderValue, Method, StatusCode, header::CONTENT_TYPE};
use parking_lot::Mutex;
use reqwest::Client;
use serde_json::Value;
use url::Url;

use super::{Network, Presented, Transfer, health::Health, retry};
use crate::{
    Binding, Caller, SettingsError,
    protocol::card::Card,
    traffic::{
        End, Exchange, Intent, Request, Trouble,
        codec::{self, Unencodable},
        dialect::lower,
    },
};

/// An error that passes by itself does not come this often in a row.
const CONTROL_TRIES: u32 = 5;
const CONTROL_PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Endpoint {
    pub binding: Binding,
    pub url: Url,
    pub version: Version,
    pub tenant: Option<String>,
    /// The agent takes only `application/json` on HTTP+JSON, which is no MUST.
    pub needs_plain_json: AtomicBool,
    /// The agent fails on JSON-RPC ids that are numbers, which a scenario of its own reports.
    pub needs_text_ids: AtomicBool,
    /// It refuses a send with `blocking`, as 0.3 allows.
    pub refuses_to_block: AtomicBool,
    /// The agent has closed a connection without a word, as some do after each error.
    needs_new_connections: AtomicBool,
    /// The plainest request that the agent has answered.
    pub control: OnceLock<Arc<Exchange>>,
    network: Arc<Network>,
    client: Client,
    /// Major and minor as the card has them.
    declared_version: String,
    /// The card's required extensions, as the value of the header.
    extensions: String,
    /// What each caller can present, the usual first.
    credentials: HashMap<Caller, Vec<Presented>>,
    /// The first read for which the agent took each caller's credentials.
    accepted_reads: Mutex<HashMap<Caller, Exchange>>,
    health: Mutex<Health>,
    /// When the latest control request that worked was sent.
    last_alive: tokio::sync::Mutex<Duration>,
}

/// Why a request cannot be made.
#[derive(Debug)]
pub(crate) enum Unsendable {
    /// The binding has no way to express it.
    Unencodable(String),
    /// The run lacks something that it needs.
    Incomplete(String),
}

impl Endpoint {
    pub(crate) fn new(
        network: Arc<Network>,
        card: &Card,
        (binding, url): (Binding, Url),
        (version, declared_version): (Version, String),
        tenant: Option<String>,
    ) -> Result<Self, SettingsError> {
        let settings = &network.settings;
        let main = Presented::new(Caller::Main, settings, card)?;
        let mut credentials = HashMap::from([
            (Caller::Anonymous, main.missing(card)),
            (Caller::Wrong, main.wrong(card)),
            (Caller::Main, vec![main]),
        ]);
        for caller in [Caller::Outsider, Caller::Forbidden] {
            if settings.has_credentials(caller) {
                credentials.insert(caller, vec![Presented::new(caller, settings, card)?]);
            }
        }
        Ok(Self {
            client: network.client(binding, &url)?,
            binding,
            url,
            version,
            declared_version,
            tenant,
            needs_plain_json: AtomicBool::new(false),
            control: OnceLock::new(),
            needs_text_ids: AtomicBool::new(false),
            refuses_to_block: AtomicBool::new(false),
            needs_new_connections: AtomicBool::new(false),
            network,
            extensions: Vec::from_iter(card.extensions(true)).join(","),
            credentials,
            accepted_reads: Mutex::default(),
            health: Mutex::default(),
            last_alive: tokio::sync::Mutex::default(),
        })
    }

    /// Adds the interface's tenant to a request message that names none.
    pub(crate) fn add_tenant(&self, params: &mut Value) {
        if let (Some(tenant), Value::Object(params)) = (&self.tenant, params) {
            params.entry("tenant").or_insert(tenant.as_str().into());
        }
    }

    /// A call with the interface's tenant, the service parameters and the caller's credentials.
    pub(crate) fn call(
        &self,
        operation: Operation,
        mut params: Value,
        caller: Caller,
    ) -> Result<Exchange, Unsendable> {
        self.add_tenant(&mut params);
        self.exact_call(operation, params, caller)
    }

    /// The same with exactly these parameters.
    pub(crate) fn exact_call(
        &self,
        operation: Operation,
        mut params: Value,
        caller: Caller,
    ) -> Result<Exchange, Unsendable> {
        if operation.sends_message() && self.declared_version == "0.2" {
            lower::add_output_modes(&mut params);
        }
        let mut unsent = Exchange::call(self.binding, self.version, &self.url, operation, params)
            .map_err(|Unencodable(why)| Unsendable::Unencodable(why))?;
        if self.refuses_to_block.load(Relaxed) {
            codec::jsonrpc::turn_blocking_off(&mut unsent.request);
        }
        if self.needs_text_ids.load(Relaxed) {
            codec::jsonrpc::write_id_as_text(&mut unsent.request);
        }
        self.add_headers(unsent, caller)
    }

    /// Reads a task as a client of the other protocol version would.
    pub(crate) fn read_in_other_version(&self, task_id: &str) -> Result<Exchange, Unsendable> {
        let other = if self.version == Version::V1_0 {
            Version::V0_3
        } else {
            Version::V1_0
        };
        let params = serde_json::json!({ "id": task_id });
        let unsent = Exchange::call(self.binding, other, &self.url, Operation::GetTask, params);
        let unsent = unsent.map_err(|Unencodable(why)| Unsendable::Unencodable(why))?;
        let mut unsent = self.add_headers(unsent, Caller::Main)?;
        unsent.version = other;
        set_header(&mut unsent.request, header::VERSION, &other.to_string())?;
        Ok(unsent)
    }

    /// Adds the service parameters and the caller's credentials.
    pub(crate) fn add_headers(
        &self,
        mut unsent: Exchange,
        caller: Caller,
    ) -> Result<Exchange, Unsendable> {
        unsent.version = self.version;
        let request = &mut unsent.request;
        let no_caller = || {
            Unsendable::Incomplete(format!(
                "no such caller was given ({})",
                caller.flag("bearer")
            ))
        };
        let credentials = self.credentials.get(&caller).ok_or_else(no_caller)?;
        // Naming no version is how a client asks for 0.3.
        if self.version != Version::V0_3 {
            set_header(request, header::VERSION, &self.declared_version)?;
        }
        if !self.extensions.is_empty() {
            set_header(
                request,
                lower::header(header::EXTENSIONS, self.version),
                &self.extensions,
            )?;
        }
        if self.needs_new_connections.load(Relaxed) {
            set_header(request, "connection", "close")?;
        }
        if self.needs_plain_json.load(Relaxed) && request.headers.contains_key(CONTENT_TYPE) {
            set_header(request, CONTENT_TYPE.as_str(), media_type::JSON)?;
        }
        credentials[0].add_to(self.binding, request);
        unsent.intent = Some(Intent {
            caller,
            ..Intent::default()
        });
        Ok(unsent)
    }

    /// The same read with each other form of its caller's wrong or missing credentials. Other
    /// operations would cost messages, and more tries at a password could lock its account.
    pub(crate) fn with_other_credentials(&self, unsent: &Exchange) -> Vec<Exchange> {
        let reads = [
            Operation::GetTask,
            Operation::ListTasks,
            Operation::GetExtendedAgentCard,
        ];
        let all = &self.credentials[&unsent.caller()];
        let with = |credentials: &Presented| {
            let mut other = unsent.again();
            all[0].remove_from(&mut other.request);
            credentials.add_to(self.binding, &mut other.request);
            other
        };
        if !reads.into_iter().any(|read| unsent.is(read)) {
            return Vec::new();
        }
        all[1..].iter().map(with).collect()
    }

    /// The same request with the credentials of each of the card's requirements alone, by its place.
    pub(crate) fn with_each_alternative(
        &self,
        unsent: &Exchange,
        card: &Card,
    ) -> Vec<(usize, Exchange)> {
        let without = |(place, spare): (usize, Presented)| {
            let mut other = unsent.again();
            spare.remove_from(&mut other.request);
            (place, other)
        };
        let spare = self.credentials[&unsent.caller()][0].spare(card);
        spare.into_iter().map(without).collect()
    }

    pub(super) fn transfer(&self) -> Transfer<'_> {
        Transfer::new(&self.network, &self.client)
    }

    /// Sends a request, and then its other form if HTTP+JSON allows two and the first is not taken.
    pub(super) async fn send(&self, transfer: &Transfer<'_>, unsent: &Exchange) -> Exchange {
        if let Err(trouble) = self.health.lock().admit(unsent.subject) {
            return unsent.ended(End::NotSent(trouble));
        }
        let mut exchange = retry::send(&self.network, transfer, unsent).await;
        if let Some(other) = other_form(&exchange) {
            let second = retry::send(&self.network, transfer, &other).await;
            if other.request.method == unsent.request.method {
                let has_helped = second.status() != exchange.status();
                self.needs_plain_json.fetch_or(has_helped, Relaxed);
                exchange = second;
            } else if routing(&second) > routing(&exchange) && second.response.is_some() {
                exchange = second;
            }
        }
        if let Err(trouble) = self.check_credentials(&exchange).await {
            return unsent.ended(End::NotSent(trouble));
        }
        self.health.lock().note(&exchange);
        self.network.recent_requests.lock().note(&exchange);
        let was_cut = matches!(exchange.end, End::Cut(_)) && exchange.response.is_none();
        self.needs_new_connections
            .fetch_or(was_cut && self.binding != Binding::Grpc, Relaxed);
        exchange
    }

    /// After a refusal, repeats a read that the caller was allowed before. If that is refused too,
    /// the credentials have stopped working, and the refusal says nothing of the request.
    async fn check_credentials(&self, exchange: &Exchange) -> Result<(), Trouble> {
        let (network, caller) = (&self.network, exchange.caller());
        if !network.settings.has_credentials(caller) {
            return Ok(());
        }
        if !exchange.is_denied() {
            let is_read = exchange.is(Operation::GetTask) || exchange.is(Operation::ListTasks);
            if is_read && exchange.reply.is_some() && !exchange.has_failed() {
                let mut reads = self.accepted_reads.lock();
                reads.entry(caller).or_insert_with(|| exchange.again());
            }
            return Ok(());
        }
        let Some(read) = self.accepted_reads.lock().get(&caller).cloned() else {
            return Ok(());
        };
        let answer = Box::pin(retry::send(network, &self.transfer(), &read)).await;
        match &answer.end {
            End::NotSent(trouble) => Err(trouble.clone()),
            _ if answer.is_denied() => Err(network.tokens.give_up_after(&answer)),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_down(&self) -> bool {
        self.health.lock().down.is_some()
    }

    /// Repeats the control request after a failure at `since`, so that
    /// an agent that has stopped is reported once.
    pub(crate) async fn check_alive(&self, since: Duration) -> Result<(), Trouble> {
        let Some(control) = self.control.get() else {
            return Ok(());
        };
        let mut last_alive = self.last_alive.lock().await;
        let mut tries = 0;
        while *last_alive < since {
            let answer = self.send(&self.transfer(), &control.again()).await;
            tries += 1;
            let symptom = match answer.trouble() {
                // A server that closes its connections after errors may have left several in the pool.
                Some(_) if matches!(answer.end, End::Cut(_)) && tries < CONTROL_TRIES => {
                    tokio::time::sleep(CONTROL_PAUSE * tries).await;
                    continue;
                }
                Some(trouble) if answer.end.is_silence() => trouble.message,
                Some(trouble) => return Err(trouble),
                None if !answer.has_failed() || control.has_failed() => {
                    *last_alive = answer.started;
                    break;
                }
                None if tries < CONTROL_TRIES => {
                    tokio::time::sleep(CONTROL_PAUSE * tries).await;
                    continue;
                }
                None => format!(
                    "the request that it answered first now gets {}",
                    answer.said()
                ),
            };
            let trouble = self.network.recent_requests.lock().explain_stop(&symptom);
            self.health.lock().down = Some(trouble.clone());
            return Err(trouble);
        }
        Ok(())
    }
}

pub(crate) fn set_header(request: &mut Request, name: &str, value: &str) -> Result<(), Unsendable> {
    let (Ok(name), Ok(value)) = (name.parse::<HeaderName>(), HeaderValue::from_str(value)) else {
        let why = format!("no header can carry the value for `{name}`");
        return Err(Unsendable::Incomplete(why));
    };
    request.headers.insert(name, value);
    Ok(())
}

/// The request as `application/json` after a 415, or a subscription by GET after a POST.
fn other_form(first: &Exchange) -> Option<Exchange> {
    if first.binding != Binding::Rest {
        return None;
    }
    let is_media_refused = !first.refusal()?.is_a2a()
        && first.status() == Some(StatusCode::UNSUPPORTED_MEDIA_TYPE)
        && first.request.headers.contains_key(CONTENT_TYPE)
        && !first.intent.is_some_and(|intent| intent.has_own_media_type);
    let has_other_verb = first.operation().and_then(Operation::other_verb).is_some();
    let mut other = first.again();
    let request = &mut other.request;
    if is_media_refused {
        let json = HeaderValue::from_static(media_type::JSON);
        request.headers.insert(CONTENT_TYPE, json);
    } else if has_other_verb && routing(first) != Routing::Routed {
        (request.method, request.body) = (Method::GET, Default::default());
        request.headers.remove(CONTENT_TYPE);
    } else {
        return None;
    }
    Some(other)
}

/// How sure it is that a request reached the handler for `:subscribe`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Routing {
    WrongVerb,
    /// A gateway may forbid, or fail on, a route that it does not know.
    Blocked,
    Unnamed,
    /// The suffix may have been read as part of the task's id.
    NotFound,
    Refused,
    Routed,
}

fn routing(exchange: &Exchange) -> Routing {
    let is_problem = exchange.media_type() == media_type::PROBLEM_JSON;
    match exchange.refusal().filter(|_| exchange.frames.is_empty()) {
        Some(error) if error.code == 405 => Routing::WrongVerb,
        Some(error) if error.is_a2a() && error.code == 404 => Routing::NotFound,
        Some(error) if error.is_a2a() || error.code == 401 => Routing::Routed,
        Some(error) if error.is_barrier() || error.code >= 500 => Routing::Blocked,
        Some(error) if is_problem && error.code == 404 => Routing::NotFound,
        Some(_) if is_problem => Routing::Refused,
        Some(_) => Routing::Unnamed,
        None => Routing::Routed,
    }
}
