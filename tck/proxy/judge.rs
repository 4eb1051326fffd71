//! Checks the calls in the order in which they end.

use std::{
    collections::{BTreeMap, VecDeque},
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use a2a_tck_schemas::{Operation, Version};
use http::StatusCode;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{
    Watched,
    capture::Capture,
    conversations::{Call, Conversations},
    interfaces::{Destination, Interfaces},
    log::Log,
};
use crate::{
    Binding, Settings,
    check::{self, CardSource, Checker, Violation, Violations},
    protocol::task::field,
    report::{AgentSummary, MOST_TRACED, Report, Trouble, WatchedCall, WatchedResults, counted},
    runner::discover::Agent,
    traffic::{End, Exchange},
};

/// How much memory the latest calls may take. A later call can show that one of them broke a rule.
const RECENT_BYTES: usize = 8 << 20;
/// After the queue has run empty. Under load it then fills without a thread being woken each time.
const PAUSE: Duration = Duration::from_millis(2);
/// How long the last calls have to reach the queue once the proxy stops.
const LAST_CALLS: Duration = Duration::from_millis(500);

const LONGEST_NAME: usize = 300;

pub(super) struct Judge {
    report: Report,
    began: Instant,
    is_tracing: bool,
    interfaces: Arc<Interfaces>,
    checker: Checker,
    results: WatchedResults,
    conversations: Conversations,
    log: Log,
    next_index: usize,
    recent: VecDeque<Call>,
    recent_bytes: usize,
    /// Of each kind of call, the first since which none had credentials. Only the end decides it.
    unsigned: BTreeMap<(Binding, Version, Option<Operation>), Call>,
    calls: usize,
    /// How many requests were not judged, by the reason.
    not_judged: BTreeMap<&'static str, usize>,
    /// A request was too large to judge, or a check failed on a call.
    problem: Option<Trouble>,
    /// Some call got past the agent's authentication.
    has_reached_the_agent: bool,
}

impl Judge {
    /// Begins with the agent's cards.
    pub(super) fn new(
        agent: &Agent,
        settings: &Settings,
        interfaces: Arc<Interfaces>,
        results: WatchedResults,
        conversations: Conversations,
        log: Log,
    ) -> Self {
        let from_card = |name| {
            let text = field(&agent.card.0, name).unwrap_or_default();
            results.secrets.own().mask_and_cut(text, LONGEST_NAME)
        };
        let mut judge = Self {
            report: Report {
                agent: Some(AgentSummary {
                    name: from_card("name"),
                    version: from_card("version"),
                    convention: None,
                }),
                ..Report::blank(&settings.target)
            },
            began: Instant::now(),
            is_tracing: settings.trace,
            interfaces,
            checker: Checker::new(),
            results,
            conversations,
            log,
            next_index: 0,
            recent: VecDeque::new(),
            recent_bytes: 0,
            unsigned: BTreeMap::new(),
            calls: 0,
            not_judged: BTreeMap::new(),
            problem: None,
            has_reached_the_agent: false,
        };
        for card in &agent.cards {
            let source = CardSource {
                target: Some(&settings.target),
                keys: None,
                at_old_path: card.at_old_path,
            };
            let call = judge.number(card.exchange.clone(), 0);
            let mut violations = Violations::default();
            check::check_card(&call.exchange, &source, &mut violations.on(call.index));
            (judge.results).add_call(watched(&call, &judge.interfaces), &[]);
            for violation in violations.as_slice() {
                judge.add_violation(&call, violation);
            }
        }
        judge
    }

    /// Works through the queue on a thread of its own, and comes back once the proxy has stopped.
    pub(super) fn spawn(
        mut self,
        captures: Receiver<Capture>,
        stop: CancellationToken,
    ) -> oneshot::Receiver<Self> {
        let (done, judged) = oneshot::channel();
        thread::spawn(move || {
            loop {
                match captures.recv_timeout(LAST_CALLS) {
                    Ok(first) => {
                        let all = [first].into_iter().chain(captures.try_iter());
                        all.for_each(|capture| self.take(capture));
                        thread::sleep(PAUSE);
                    }
                    Err(RecvTimeoutError::Timeout) if !stop.is_cancelled() => {}
                    Err(_) => break,
                }
            }
            let _ = done.send(self);
        });
        judged
    }

    /// A bug in a check must not stop the traffic, and must not pass for a verdict.
    fn take(&mut self, capture: Capture) {
        if panic::catch_unwind(AssertUnwindSafe(|| self.read(capture))).is_err() {
            self.checker = Checker::new();
            self.problem = Some(Trouble::new(
                "a check crashed on a call, which was therefore not judged",
                "Report this as a bug of the kit, with the message on standard error.",
            ));
        }
    }

    fn read(&mut self, mut capture: Capture) {
        let interfaces = self.interfaces.clone();
        let status = capture.response.as_ref().map(|(status, _)| *status);
        let is_lost = matches!(
            status,
            Some(StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED)
        );
        let (binding, base) = match interfaces.destination(&capture.head, &capture.request.bytes) {
            Destination::Interface(binding, base) => (binding, base.clone()),
            Destination::Stray(binding) if is_lost => {
                (binding, capture.head.url.join("/").expect("it has a host"))
            }
            // It may have been meant for another agent on the same server.
            Destination::Stray(_) => return self.skip("the card has no interface at its address"),
            Destination::Unsupported => {
                return self.skip("the kit judges A2A 0.3 on JSON-RPC only");
            }
            Destination::Other => return,
        };
        if !self.results.includes(binding) {
            return;
        }
        if let Some(limit) = &capture.request.limit {
            self.problem = Some(Trouble::new(
                format!("a request passed a limit of the kit, and was not judged: {limit}"),
                "Send a large file as a URL. docs/limits.md lists the limits.",
            ));
            return self.skip("the request passed a limit");
        }
        if !capture.request.is_whole && !capture.has_no_connection() {
            return self.skip("the call ended before the request was whole");
        }
        for (name, value) in &mut capture.head.headers {
            value.set_sensitive(interfaces.is_secret(name.as_str()));
        }
        let (exchange, weight) = capture.exchange(binding, &base);
        let is_whole = capture.request.is_whole;
        drop(capture);
        let mut call = self.number(exchange.into(), weight);
        if is_whole {
            self.check(&mut call);
        }
        self.note_trouble(&call);
    }

    fn number(&mut self, exchange: Arc<Exchange>, weight: usize) -> Call {
        self.next_index += 1;
        Call {
            index: self.next_index,
            exchange,
            weight,
            is_valid: true,
        }
    }

    fn check(&mut self, call: &mut Call) {
        let (exchange, card) = (&call.exchange, self.interfaces.card(call.exchange.version));
        let (violations, Some(request)) = self.checker.watch(call.index, exchange, card) else {
            return;
        };
        call.is_valid = request.is_valid;
        let call = &*call;
        let operation = exchange.operation();
        self.calls += 1;
        self.report.messages_sent += usize::from(operation.is_some_and(Operation::sends_message));
        self.has_reached_the_agent = self.has_reached_the_agent
            || exchange.refusal().is_none_or(|error| !error.is_barrier());
        (self.results).add_call(watched(call, &self.interfaces), &request.skipped);
        self.conversations.add(call);
        let kind = (exchange.binding, exchange.version, operation);
        if request.lacks_credentials {
            self.unsigned.entry(kind).or_insert_with(|| call.clone());
        } else {
            self.unsigned.remove(&kind);
        }

        let violations = violations.as_slice();
        let mut rules = Vec::from_iter(violations.iter().map(|it| it.rule.as_str()));
        rules.retain(|rule| self.results.reports(rule, exchange.version));
        rules.sort_unstable();
        rules.dedup();
        self.log.call(exchange, &rules);
        for violation in violations {
            let earlier = (self.recent).binary_search_by_key(&violation.exchange, |it| it.index);
            // If the call that broke the rule is forgotten, this one at least has shown it.
            let culprit = earlier.map_or(call, |place| &self.recent[place]).clone();
            self.add_violation(&culprit, violation);
        }
        self.remember(call);
    }

    fn add_violation(&mut self, call: &Call, violation: &Violation) {
        if self.results.reports(&violation.rule, call.exchange.version) {
            self.conversations
                .add_broken_rule(call.index, &violation.rule);
        }
        let call = watched(call, &self.interfaces);
        if let Some(finding) = self.results.add_violation(call, violation) {
            self.log.finding(&finding);
        }
    }

    fn remember(&mut self, call: &Call) {
        self.recent.push_back(call.clone());
        self.recent_bytes += call.weight;
        while self.recent_bytes > RECENT_BYTES {
            let oldest = self
                .recent
                .pop_front()
                .expect("the bytes are those of calls");
            self.recent_bytes -= oldest.weight;
        }
    }

    fn note_trouble(&mut self, call: &Call) {
        let Some(trouble) = call.exchange.trouble() else {
            return;
        };
        self.skip(match call.exchange.end {
            End::OverLimit(_) => "the reply passed a limit",
            End::Cut(_) => "the agent cut the connection",
            _ => "there was no connection to the agent",
        });
        (self.results).add_trouble(watched(call, &self.interfaces), &trouble);
    }

    fn skip(&mut self, why: &'static str) {
        *self.not_judged.entry(why).or_default() += 1;
        self.log.not_judged(why);
    }

    /// `failure` is how the client ended, if badly.
    pub(super) fn finish(mut self, failure: Option<Trouble>) -> Watched {
        let checker = std::mem::replace(&mut self.checker, Checker::new());
        for violation in checker.finish().as_slice() {
            let mut calls = self.unsigned.values().chain(&self.recent);
            if let Some(call) = calls.find(|it| it.index == violation.exchange).cloned() {
                self.add_violation(&call, violation);
            }
        }
        let (problem, notes) = (failure.or_else(|| self.problem()), self.notes());
        Watched {
            has_every_call: self.not_judged.is_empty() && self.conversations.left_out == 0,
            report: Report {
                problem,
                notes,
                results: self.results.results(),
                duration_ms: self.began.elapsed().as_millis() as u64,
                ..self.report
            },
            conversations: self.conversations,
            card: self.interfaces.card(Version::V1_0).clone(),
            secrets: self.results.secrets,
        }
    }

    fn problem(&self) -> Option<Trouble> {
        if self.calls == 0 && self.not_judged.is_empty() {
            return Some(Trouble::new(
                "the client made no A2A call through the proxy",
                "Give the client the proxy's URL, which a command finds in $A2A_URL. If it refuses \
                 a gRPC interface on another port, as ADK does, add --no-grpc.",
            ));
        }
        self.problem.clone().or_else(|| {
            (!self.has_reached_the_agent).then(|| match self.calls {
                0 => Trouble::new("no call was judged", "The notes say why."),
                _ => Trouble::new(
                    "every call was turned away before it reached the agent",
                    "Check the client's credentials, and any gateway. --trace shows the replies.",
                ),
            })
        })
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = vec![format!("the client made {}", counted(self.calls, "call"))];
        for (why, count) in &self.not_judged {
            notes.push(format!("not judged ({}): {why}", counted(*count, "call")));
        }
        if self.is_tracing && self.next_index > MOST_TRACED {
            notes.push(format!("the trace ends after {MOST_TRACED} calls"));
        }
        if let left_out @ 1.. = self.conversations.left_out {
            let calls = counted(left_out, "call");
            notes.push(format!(
                "{calls} passed the limit of timelines and recordings"
            ));
        }
        notes
    }
}

fn watched<'c>(call: &'c Call, interfaces: &'c Interfaces) -> WatchedCall<'c> {
    WatchedCall {
        index: call.index,
        exchange: &call.exchange,
        card: interfaces.card(call.exchange.version),
    }
}
