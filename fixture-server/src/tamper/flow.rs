//! Edits to the events of a stream.

use std::{collections::VecDeque, sync::Arc};

use a2a_tck_schemas::Operation;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{
    Edits,
    edit::Stage,
    effects::Disturbance,
    forged::edited,
    scene::Scene,
    sequence::{Held, Position},
};
use crate::{
    agent::Agent,
    call::{Call, Params},
    failure::Failure,
    reply::{Event, Events},
    server::Link,
    service,
};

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
        agent: Arc<Agent>,
        call: Call,
        link: Arc<Link>,
    ) -> Events {
        let flow = Self {
            source: Some(events),
            edits,
            scene,
            agent,
            call,
            cancels_on_hangup: false,
            link,
            position: Position::default(),
            held: Held::new(),
            due: VecDeque::new(),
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
        let is_final = self.position.enter(&mut self.scene, event.body.to_json());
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
        // The cancel is carried out at once, and nobody waits for its reply.
        drop(service::answer(&self.agent, &self.agent.setup(), &cancel));
    }
}
