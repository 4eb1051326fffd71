//! Turns the requests of several scenarios into one call.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{OnceCell, watch};

use super::{
    Session,
    head_start::{HeadStart, HeadStarts},
    plan::Case,
    webhooks::Webhook,
};
use crate::{
    Caller,
    http::{Endpoint, PendingCall},
    suite::{Abort, SharedCall},
    traffic::Exchange,
};

/// The shared calls of the cases that run together, by interface.
#[derive(Default)]
pub(super) struct SharedCalls(HashMap<(usize, SharedCall), Group>);

#[derive(Default)]
struct Group {
    /// The cases that have neither brought their request nor ended.
    awaited: watch::Sender<HashSet<usize>>,
    requests: Mutex<BTreeMap<usize, Request>>,
    /// The calls that were made, one for each set of requests that fit together.
    sent: OnceCell<Vec<PendingCall>>,
    /// Each case takes its own out, so that a call is hung up once its last case has let go.
    started: Mutex<HashMap<usize, Result<Started, Abort>>>,
    /// The webhook that the call's message may carry.
    webhook: OnceLock<Webhook>,
}

/// What a step would send by itself.
pub(super) struct Request {
    pub unsent: Exchange,
    /// Only messages with the same prompt become one.
    pub prompt: Option<String>,
    /// The steps after it have to reach its task before that ends.
    pub races: bool,
}

pub(super) struct Started {
    pub pending: PendingCall,
    pub head_start: Option<HeadStart>,
    /// The call carries the requests of other cases too.
    pub is_shared: bool,
}

/// One case's part in the shared calls. Dropping it tells the others not to wait.
pub(super) struct Member<'s> {
    calls: &'s SharedCalls,
    case: usize,
}

impl SharedCalls {
    pub(super) fn new<'c>(cases: impl IntoIterator<Item = (usize, &'c Case)>) -> Self {
        let mut calls = Self::default();
        for (index, case) in cases {
            for key in case.shared_calls() {
                let group = calls.0.entry(key).or_default();
                group
                    .awaited
                    .send_if_modified(|awaited| awaited.insert(index));
            }
        }
        calls
    }

    pub(super) fn member(&self, case: usize) -> Option<Member<'_>> {
        let is_awaited = self
            .0
            .values()
            .any(|group| group.awaited.borrow().contains(&case));
        is_awaited.then(|| Member { calls: self, case })
    }
}

impl Member<'_> {
    pub(super) fn webhook(&self, key: (usize, SharedCall)) -> Option<&OnceLock<Webhook>> {
        Some(&self.calls.0.get(&key)?.webhook)
    }

    /// Waits for the other cases of a call, and sends it.
    pub(super) async fn join(
        &self,
        key: (usize, SharedCall),
        request: Request,
        sender: &Sender<'_>,
    ) -> Result<Started, Abort> {
        let Some(group) = self.calls.0.get(&key) else {
            return sender
                .start(request.unsent, usize::from(request.races))
                .await;
        };
        if group.awaited.borrow().contains(&self.case) {
            group.requests.lock().insert(self.case, request);
            group.stop_awaiting(self.case);
            group.sent(sender).await;
            return group
                .started
                .lock()
                .remove(&self.case)
                .expect("each request is started");
        }
        // A case of another interface adds nothing, and takes a call that has all it asks for.
        let has_it_all = |call: &&PendingCall| {
            merge(sender.endpoint, &call.sent, &request.unsent)
                .is_some_and(|merged| merged.request.params == call.sent.request.params)
        };
        match group.sent(sender).await.iter().find(has_it_all) {
            Some(call) => Ok(Started {
                pending: call.with_intent(request.unsent.intent),
                head_start: None,
                is_shared: true,
            }),
            None => {
                sender
                    .start(request.unsent, usize::from(request.races))
                    .await
            }
        }
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.calls
            .0
            .values()
            .for_each(|group| group.stop_awaiting(self.case));
    }
}

impl Group {
    fn stop_awaiting(&self, case: usize) {
        self.awaited
            .send_if_modified(|awaited| awaited.remove(&case) && awaited.is_empty());
    }

    /// The group's calls, once no case is awaited.
    async fn sent(&self, sender: &Sender<'_>) -> &[PendingCall] {
        let _ = self.awaited.subscribe().wait_for(HashSet::is_empty).await;
        self.sent.get_or_init(|| self.send(sender)).await
    }

    /// Merges the requests in the order of their cases, and sends what comes of it.
    async fn send(&self, sender: &Sender<'_>) -> Vec<PendingCall> {
        let requests = std::mem::take(&mut *self.requests.lock());
        let mut calls: Vec<(Exchange, Vec<(usize, Request)>)> = Vec::new();
        for (case, request) in requests {
            let fitting = calls.iter_mut().find_map(|(merged, members)| {
                let has_same_prompt = members[0].1.prompt == request.prompt;
                *merged =
                    merge(sender.endpoint, merged, &request.unsent).filter(|_| has_same_prompt)?;
                Some(members)
            });
            match fitting {
                Some(members) => members.push((case, request)),
                None => calls.push((request.unsent.again(), vec![(case, request)])),
            }
        }
        let mut sent = Vec::new();
        for (merged, members) in calls {
            let racers = members.iter().filter(|(_, request)| request.races).count();
            let started = sender.start(merged, racers).await;
            for (case, request) in &members {
                let own = started
                    .as_ref()
                    .map_err(Abort::clone)
                    .map(|started| Started {
                        pending: started.pending.with_intent(request.unsent.intent),
                        head_start: started.head_start.clone().filter(|_| request.races),
                        is_shared: members.len() > 1,
                    });
                self.started.lock().insert(*case, own);
            }
            sent.extend(started.map(|started| started.pending.into_observer()));
        }
        sent
    }
}

/// Starts calls on one endpoint.
pub(super) struct Sender<'s> {
    pub session: &'s Session,
    pub endpoint: &'s Arc<Endpoint>,
    pub head_starts: &'s HeadStarts,
}

impl Sender<'_> {
    /// `racers` is the number of scenarios that have to reach the call's task before it ends.
    pub(super) async fn start(&self, unsent: Exchange, racers: usize) -> Result<Started, Abort> {
        let head_start = self.head_starts.take(racers).await;
        let pending = self.session.start(self.endpoint, unsent)?;
        Ok(Started {
            pending,
            head_start,
            is_shared: false,
        })
    }
}

/// One request with the fields and the headers of two, unless they disagree.
fn merge(endpoint: &Endpoint, one: &Exchange, other: &Exchange) -> Option<Exchange> {
    let operation = one.operation().filter(|operation| other.is(*operation))?;
    let mut params = one.request.params.clone();
    add_fields(&mut params, &other.request.params)?;
    let mut merged = endpoint.exact_call(operation, params, Caller::Main).ok()?;
    let usual = merged.request.headers.clone();
    for (name, value) in one.request.headers.iter().chain(&other.request.headers) {
        if usual.get(name) != Some(value) {
            merged.request.headers.insert(name, value.clone());
        }
    }
    // Otherwise a refused media type would be replaced, and its scenario would pass.
    merged.intent.as_mut()?.has_own_media_type = [one, other]
        .iter()
        .any(|call| call.intent.is_some_and(|it| it.has_own_media_type));
    Some(merged)
}

/// Objects are joined field by field, and lists item by item. The first message's id stays.
fn add_fields(base: &mut Value, more: &Value) -> Option<()> {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            for (key, value) in more {
                match base.get_mut(key) {
                    Some(_) if key == "messageId" => {}
                    Some(old) => add_fields(old, value)?,
                    None => drop(base.insert(key.clone(), value.clone())),
                }
            }
        }
        (Value::Array(base), Value::Array(more)) => {
            let new: Vec<_> = more
                .iter()
                .filter(|item| !base.contains(item))
                .cloned()
                .collect();
            base.extend(new);
        }
        (base, more) if base != more => return None,
        _ => {}
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_add_up_unless_they_disagree() {
        let mut base =
            json!({ "message": { "messageId": "a", "parts": [1, 2], "contextId": "c" } });
        let more = json!({ "message": { "messageId": "b", "parts": [1, 3] }, "metadata": {} });
        assert_eq!(add_fields(&mut base, &more), Some(()));
        let message = json!({ "messageId": "a", "parts": [1, 2, 3], "contextId": "c" });
        assert_eq!(base, json!({ "message": message, "metadata": {} }));
        assert_eq!(
            add_fields(&mut base, &json!({ "message": { "contextId": null } })),
            None
        );
    }
}
