//! Applies every rule to one agent's exchanges, one at a time.

use std::{collections::HashSet, sync::Arc};

use a2a_tck_schemas::{Binding, Operation};
use http::Method;
use lru::LruCache;

use super::{
    Sink, Violations,
    call::Call,
    client::{Answer, CheckedRequest, ClientChecker, ShownTask},
    envelope,
    equivalence::Equivalence,
    lag::LagFilter,
    list::Pages,
    observation::{TaskObservation, observations},
    purpose::{self, Preflight},
    reply, signature, stream,
    task::TaskRecord,
    waiting,
    webhook::Webhooks,
};
use crate::{
    protocol::{
        card::{Card, CardKeys},
        task::{self, field},
    },
    traffic::{Exchange, Role, Subject, WebhookWait, made_task},
};

const MOST_TASKS: usize = 10_000;
/// For all tasks together, the bytes of the largest reply that each one's record was made from.
const MOST_BYTES: usize = 32 << 20;

/// Takes exchanges in the order in which they end. Its memory is bounded: it forgets the tasks
/// that were seen longest ago, which can cost a violation and never causes one.
pub(crate) struct Checker {
    /// The tasks that a scenario made. Of the others that its exchanges show, none is checked.
    own_tasks: HashSet<String>,
    tasks: LruCache<String, TaskRecord>,
    bytes: usize,
    client: ClientChecker,
    lag: LagFilter,
    /// A valid call that was watched has got an internal error, so any other may get one by chance.
    fails_valid_calls: bool,
    preflight: Preflight,
    pages: Pages,
    equivalence: Equivalence,
    webhooks: Webhooks,
    /// The keys that verify the agent's card.
    pub(super) card_keys: Option<CardKeys>,
}

impl Checker {
    /// A checker for one agent, which may have made tasks before.
    pub(crate) fn new() -> Self {
        Self {
            own_tasks: HashSet::new(),
            tasks: LruCache::unbounded(),
            bytes: 0,
            client: ClientChecker::joining_late(),
            lag: LagFilter::default(),
            fails_valid_calls: false,
            preflight: Preflight::default(),
            pages: Pages::default(),
            equivalence: Equivalence::default(),
            webhooks: Webhooks::default(),
            card_keys: None,
        }
    }

    /// Counts a task as the scenario's own.
    pub(crate) fn claim(&mut self, task_id: &str) {
        self.own_tasks.insert(task_id.to_owned());
    }

    /// Notes that a scenario waits for a webhook to be called.
    pub(crate) fn expect_delivery(&mut self, wait: &WebhookWait) {
        self.webhooks.expect(wait);
    }

    /// The violations that this exchange makes known. Some may be those of earlier exchanges.
    /// `index` is the caller's own number for it, which they are given under, and `card` is the
    /// agent's card for its version, in the shape of 1.0.
    pub(crate) fn check(
        &mut self,
        index: usize,
        exchange: &Arc<Exchange>,
        role: Role,
        card: &Card,
    ) -> Violations {
        self.apply(index, exchange, role, card).0
    }

    /// The same for a watched exchange, with what was made of its request if that is an A2A call.
    pub(crate) fn watch(
        &mut self,
        index: usize,
        exchange: &Arc<Exchange>,
        card: &Card,
    ) -> (Violations, Option<CheckedRequest>) {
        self.apply(index, exchange, Role::Judged, card)
    }

    fn apply(
        &mut self,
        index: usize,
        exchange: &Arc<Exchange>,
        role: Role,
        card: &Card,
    ) -> (Violations, Option<CheckedRequest>) {
        let (mut violations, mut checked_request) = (Violations::default(), None);
        let mut call = Call::as_intended(exchange);
        let is_watched = exchange.intent.is_none() && exchange.subject != Subject::Webhook;
        if exchange.binding == Binding::Card || (is_watched && !is_meant_as_a_call(exchange)) {
            return (violations, None);
        }
        let observations = observations(index, exchange);
        if is_watched {
            let answer = answer(exchange, &observations);
            let request = self
                .client
                .check(index, exchange, &answer, card, &mut violations);
            call.is_valid = request.is_valid;
            call.lacks_credentials = request.lacks_credentials;
            checked_request = Some(request);
        }
        self.preflight
            .check(index, exchange, card, &mut violations.on(index));
        // How an agent says that it lacks an operation is no second fault.
        if role != Role::Aside
            && !call.is_turned_away()
            && !(call.is_valid && purpose::is_unserved(exchange, card))
        {
            self.check_alone(&call, role, &mut violations.on(index));
            self.check_timing(exchange, &mut violations.on(index));
            self.equivalence.add(index, exchange);
        }
        if let Some(id) = exchange.task_id()
            && self.own_tasks.contains(id)
        {
            let record = self.tasks.get_or_insert_mut_ref(id, TaskRecord::default);
            record.denials.add(index, exchange, &mut violations);
        }
        for observation in &observations {
            self.observe(observation, role, &mut violations);
        }
        if role == Role::Judged {
            purpose::check_refusal(exchange, &mut violations.on(index));
            if call.is_valid {
                purpose::check_served(exchange, card, &mut violations.on(index));
            }
            if exchange.is(Operation::GetExtendedAgentCard) {
                let keys = self.card_keys.as_ref();
                signature::check_extended(exchange, card, keys, &mut violations.on(index));
            }
            self.webhooks.check(index, exchange, &mut violations);
            let is_own = |id: &str| self.own_tasks.contains(id);
            self.pages.check(&call, is_own, &mut violations.on(index));
        }
        if is_watched {
            self.lag.hold_back(index, exchange, &mut violations);
            self.fails_valid_calls |= call.is_valid && exchange.has_failed();
            violations.retain(|it| !self.fails_valid_calls || it.rule != "input.internal-error");
        }
        (violations, checked_request)
    }

    /// The violations that only the end of the traffic decides.
    pub(crate) fn finish(self) -> Violations {
        let mut violations = self.client.finish();
        violations.extend(self.preflight.finish());
        self.equivalence.finish(&mut violations);
        self.webhooks.finish(&mut violations);
        violations
    }

    /// The rules that need no other exchange.
    fn check_alone(&self, call: &Call, role: Role, sink: &mut Sink) {
        match call.subject {
            Subject::Card | Subject::Webhook => {}
            Subject::Raw if call.intent.is_none() && call.binding != Binding::JsonRpc => {}
            Subject::Raw => envelope::check(call, sink),
            Subject::Call(operation) => {
                envelope::check(call, sink);
                if call.is_stream() {
                    stream::check(call, operation, sink);
                } else if let Some(result) = call.result()
                    && !operation.streams()
                {
                    let is_checked = |id: &str| self.checks_task(call, id);
                    reply::check_form(call, operation, result, is_checked, sink);
                    if role == Role::Judged {
                        reply::check_content(call, operation, result, sink);
                    }
                }
            }
        }
    }

    /// A send or a stream, against what reads showed of its task while it was open.
    fn check_timing(&self, exchange: &Exchange, sink: &mut Sink) {
        let may_wait = |it: Operation| it.sends_message() || it.streams();
        if !exchange.operation().is_some_and(may_wait) {
            return;
        }
        let named = exchange.task_id().map(str::to_owned);
        let record = match (
            named.or_else(|| made_task(exchange)),
            exchange.request.message_id(),
        ) {
            (Some(id), _) => self.tasks.peek(&id),
            (None, Some(message_id)) if exchange.reply.is_none() => {
                let mut records = self.tasks.iter().map(|(_, record)| record);
                records.find(|record| record.reads.has_shown(message_id))
            }
            (None, _) => None,
        };
        waiting::check(exchange, record.map(|it| &it.reads), sink);
    }

    fn checks_task(&self, exchange: &Exchange, id: &str) -> bool {
        match exchange.subject {
            _ if self.own_tasks.contains(id) => true,
            Subject::Webhook => self.tasks.contains(id),
            _ => exchange.intent.is_none(),
        }
    }

    fn observe(&mut self, observation: &TaskObservation, role: Role, violations: &mut Violations) {
        let exchange = observation.exchange;
        let Some(id) = task::id(&observation.task).filter(|id| self.checks_task(exchange, id))
        else {
            return;
        };
        let record = self.tasks.get_or_insert_mut_ref(id, TaskRecord::default);
        self.bytes -= record.bytes;
        record.add(observation, role, violations);
        self.bytes += record.bytes;
        while self.tasks.len() > MOST_TASKS || self.bytes > MOST_BYTES {
            let (_, oldest) = self.tasks.pop_lru().expect("the bytes are those of tasks");
            self.bytes -= oldest.bytes;
        }
    }

    #[cfg(test)]
    pub(super) fn task_count(&self) -> usize {
        self.tasks.len()
    }
}

fn answer<'o>(exchange: &Exchange, observations: &'o [TaskObservation]) -> Answer<'o> {
    let shown = |observation: &'o TaskObservation| {
        Some(ShownTask {
            id: task::id(&observation.task)?,
            context_id: field(&observation.task, "contextId"),
            is_finished: observation.is_finished(),
        })
    };
    let refusal = exchange.refusal().filter(|error| !error.is_barrier());
    Answer {
        is_refusal: refusal.is_some(),
        error: refusal.and_then(|error| error.kind),
        tasks: observations.iter().filter_map(shown).collect(),
    }
}

/// A browser's preflight, a health check or a look at a page is no A2A call.
fn is_meant_as_a_call(exchange: &Exchange) -> bool {
    let is_look = matches!(
        exchange.request.method,
        Method::GET | Method::HEAD | Method::OPTIONS
    );
    exchange.operation().is_some() || !is_look
}
