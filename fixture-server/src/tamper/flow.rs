//! Edits to a sequence of events, on a stream or to a webhook: dropping, repeating, holding back.

use std::{collections::VecDeque, sync::Arc};

use a2a_tck_schemas::{Operation, model::TaskState};
use futures_util::{StreamExt, stream};
use http::HeaderMap;
use serde_json::{Value, json};

use super::{
    Edits, Tamper,
    edit::{Hold, Stage},
    effects::{Disturbance, Effects},
    exchange::edited,
    scene::{Scene, body_from_json, headers_from_json, headers_to_json},
};
use crate::{
    agent::Agent,
    call::{Call, Event, Events, Params},
    failure::Failure,
    server::Link,
    service,
    setup::Setup,
    webhook::Delivery,
};

/// How far a sequence has come.
#[derive(Default)]
pub(super) struct Position {
    index: u64,
}

impl Position {
    /// Puts the next event into the scene, and says whether it ends the task.
    pub(super) fn enter(&mut self, scene: &mut Scene, event: &Value) -> bool {
        let mut states = ["/statusUpdate/status/state", "/task/status/state"].into_iter();
        let state = states.find_map(|it| TaskState::from_str_name(event.pointer(it)?.as_str()?));
        let is_final = state.is_some_and(TaskState::is_terminal) || event.get("message").is_some();
        self.index += 1;
        if self.index == 1 {
            scene["first"] = event.clone();
        }
        scene["index"] = self.index.into();
        scene["final"] = is_final.into();
        scene["body"] = event.clone();
        is_final
    }
}

/// The events that are held back.
struct Held<T>(Vec<(Hold, T)>);

impl<T: Clone> Held<T> {
    /// What goes out when `item` arrives. `make` turns inserted JSON into an item.
    fn pass(
        &mut self,
        effects: &Effects,
        item: T,
        is_final: bool,
        make: impl Fn(&Value) -> T,
    ) -> Vec<T> {
        let copies = if effects.drop {
            0
        } else {
            effects.repeat.unwrap_or(1)
        };
        let group = (effects.before.iter().map(&make))
            .chain(std::iter::repeat_n(item, copies))
            .chain(effects.after.iter().map(&make));
        if let Some(hold) = effects.hold.filter(|_| !is_final) {
            self.0.extend(group.map(|item| (hold, item)));
            return Vec::new();
        }
        let mut out = self.release(|hold| is_final && hold == Hold::BeforeFinal);
        out.extend(group);
        out.extend(self.release(|hold| is_final || hold == Hold::AfterNext));
        out
    }

    fn release(&mut self, is_due: impl Fn(Hold) -> bool) -> Vec<T> {
        self.0
            .extract_if(.., |(hold, _)| is_due(*hold))
            .map(|(_, item)| item)
            .collect()
    }
}

/// A stream whose events pass through the edits.
pub(super) struct Flow {
    /// Absent once it has ended.
    source: Option<Events>,
    edits: Edits,
    scene: Scene,
    agent: Arc<Agent>,
    call: Call,
    cancels_on_hangup: bool,
    link: Arc<Link>,
    position: Position,
    held: Held<Event>,
    due: VecDeque<Step>,
}

enum Step {
    Send(Result<Event, Failure>),
    Disturb(Disturbance),
}

impl Flow {
    pub(super) fn wrap(
        events: Events,
        edits: Edits,
        scene: Scene,
        (agent, call): (Arc<Agent>, Call),
        link: Arc<Link>,
    ) -> Events {
        let (position, held, due) = (Position::default(), Held(Vec::new()), VecDeque::new());
        let flow = Self {
            source: Some(events),
            edits,
            scene,
            agent,
            call,
            cancels_on_hangup: false,
            link,
            position,
            held,
            due,
        };
        stream::unfold(flow, async |mut flow| Some((flow.next().await?, flow))).boxed()
    }

    async fn next(&mut self) -> Option<Result<Event, Failure>> {
        loop {
            match self.due.pop_front() {
                Some(Step::Send(event)) => return Some(event),
                Some(Step::Disturb(disturbance)) => {
                    disturbance.interrupt(&self.link).await;
                    if disturbance.close || disturbance.fail.is_some() {
                        self.source = None;
                        self.due.clear();
                        return disturbance.fail.map(Err);
                    }
                }
                None => match self.source.as_mut()?.next().await {
                    Some(Ok(event)) => self.take_in(event),
                    end => {
                        self.source = None;
                        let held = self.held.release(|_| true).into_iter().map(Ok);
                        self.due.extend(held.chain(end).map(Step::Send));
                    }
                },
            }
        }
    }

    fn take_in(&mut self, event: Event) {
        let is_final = self.position.enter(&mut self.scene, &event.body.to_json());
        let effects = self.edits.play(Stage::Event, &mut self.scene);
        self.cancels_on_hangup |= effects.cancel_on_hangup;
        let rewrite = |json: &Value| {
            edited(self.call.binding, Operation::SubscribeToTask, json)
                .unwrap_or_else(|| event.body.clone())
        };
        let body = if effects.fired {
            rewrite(&self.scene["body"])
        } else {
            event.body.clone()
        };
        let make = |json: &Value| Event {
            id: None,
            body: rewrite(json),
        };
        let out = self
            .held
            .pass(&effects, Event { id: event.id, body }, is_final, make);
        self.due.push_back(Step::Disturb(effects.now));
        self.due.extend(out.into_iter().map(Ok).map(Step::Send));
        self.due.push_back(Step::Disturb(effects.afterwards));
    }
}

impl Drop for Flow {
    fn drop(&mut self) {
        if !self.cancels_on_hangup || self.source.is_none() {
            return;
        }
        let (id, tenant) = (
            &self.scene["first"]["task"]["id"],
            &self.scene["params"]["tenant"],
        );
        let cancel = Call {
            operation: Ok(Operation::CancelTask),
            params: Params::Value(json!({ "id": id, "tenant": tenant })),
            ..self.call.clone()
        };
        let agent = self.agent.clone();
        let work = async move { drop(service::answer(&agent, &agent.setup(), &cancel).await) };
        self.agent.options.runtime.spawn(work);
    }
}

/// The deliveries to one webhook. They meet the edits in force when each is due.
pub(crate) struct Deliveries {
    tamper: Arc<Tamper>,
    scene: Scene,
    position: Position,
    held: Held<Delivery>,
}

impl Deliveries {
    pub(crate) fn new(agent: &Agent, setup: &Setup, call: &Call) -> Self {
        let (tamper, scene) = (agent.tamper.clone(), Scene::of_call(call, setup));
        Self {
            tamper,
            scene,
            position: Position::default(),
            held: Held(Vec::new()),
        }
    }

    /// What to deliver for this event.
    pub(crate) async fn pass(&mut self, headers: &HeaderMap, event: &Value) -> Vec<Delivery> {
        let is_final = self.position.enter(&mut self.scene, event);
        self.scene["outHeaders"] = headers_to_json(headers);
        let effects = self.tamper.edits().play(Stage::Webhook, &mut self.scene);
        let headers = headers_from_json(&self.scene["outHeaders"]);
        let make = |json: &Value| Delivery {
            headers: headers.clone(),
            body: body_from_json(json),
        };
        let delivery = make(
            &effects
                .text
                .clone()
                .map_or_else(|| self.scene["body"].take(), Value::from),
        );
        let out = self.held.pass(&effects, delivery, is_final, make);
        if !effects.now.delay.is_zero() {
            tokio::time::sleep(effects.now.delay).await;
        }
        out
    }
}
