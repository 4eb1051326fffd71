//! Edits to the deliveries of a webhook.

use std::sync::Arc;

use a2a_tck_schemas::{
    Version,
    model::{Task, stream_response::Payload},
};
use futures_util::{Stream, StreamExt, stream};
use http::HeaderMap;
use serde_json::{Value, json};

use super::{
    ActiveEdits, Edits,
    context::{EditContext, body_from_json, body_to_json, headers_from_json, headers_to_json},
    edit::Stage,
    sequence::{Held, Position},
};
use crate::{call::Call, setup::Setup, size, store::Update, v0_3, webhook::Delivery};

/// The deliveries to one webhook. They meet the edits in force when each is due.
pub(crate) struct Deliveries {
    edits: Arc<ActiveEdits>,
    context: EditContext,
    headers: HeaderMap,
    /// For a webhook of 0.3, which gets whole tasks: the task so far, without its history.
    task: Option<Task>,
    position: Position,
    held: Held<Delivery>,
}

impl Deliveries {
    /// `call` is the one that registers the webhook.
    pub(crate) fn new(
        edits: Arc<ActiveEdits>,
        setup: &Setup,
        call: &Call,
        headers: HeaderMap,
        task: &Task,
    ) -> Self {
        Self {
            edits,
            context: EditContext::of_call(call, setup),
            headers,
            task: (call.version == Version::V0_3).then(|| Task {
                history: Vec::new(),
                ..task.clone()
            }),
            position: Position::default(),
            held: Held::new(),
        }
    }

    /// Roughly how many bytes of that call and its task are kept.
    pub(crate) fn size_in_bytes(&self) -> usize {
        let artifacts = self.task.iter().flat_map(|task| &task.artifacts);
        self.context.size_in_bytes() + artifacts.map(size::of_artifact).sum::<usize>()
    }

    /// What to deliver for each of these events.
    pub(crate) fn of(
        self,
        updates: impl Stream<Item = Arc<Update>>,
    ) -> impl Stream<Item = Vec<Delivery>> {
        stream::unfold(
            (self, Box::pin(updates)),
            async |(mut this, mut updates)| {
                let update = updates.next().await?;
                Some((this.pass(&update).await, (this, updates)))
            },
        )
    }

    async fn pass(&mut self, update: &Update) -> Vec<Delivery> {
        if let Some(task) = &mut self.task {
            update.apply_to(task);
            task.history.clear();
            // A whole task for each chunk would repeat all earlier ones.
            if matches!(update.event.payload, Some(Payload::ArtifactUpdate(_))) {
                return Vec::new();
            }
        }
        let is_final = self.position.enter(&mut self.context, json!(update.event));
        self.context["outHeaders"] = headers_to_json(&self.headers);
        let edits = self.edits.current();
        let mut effects = edits.apply(Stage::Webhook, &mut self.context);
        let headers = headers_from_json(&self.context["outHeaders"]);
        let make = |event: &Value| Delivery {
            headers: headers.clone(),
            body: match &self.task {
                Some(task) => body_from_json(&as_task(task, event)),
                None => body_from_json(event),
            },
        };
        let body = effects
            .text
            .take()
            .map_or(self.context["body"].take(), Value::from);
        let mut out = self.held.pass(&effects, make(&body), is_final, make);
        if edits.cover(Stage::Delivery) {
            out.retain_mut(|delivery| self.edit(&edits, delivery));
        }
        if !effects.now.delay.is_zero() {
            tokio::time::sleep(effects.now.delay).await;
        }
        out
    }

    /// Edits a delivery as it is on the wire, and says whether it is still to be sent.
    fn edit(&mut self, edits: &Edits, delivery: &mut Delivery) -> bool {
        self.context["body"] = body_to_json(&delivery.body);
        self.context["outHeaders"] = headers_to_json(&delivery.headers);
        let effects = edits.apply(Stage::Delivery, &mut self.context);
        delivery.headers = headers_from_json(&self.context["outHeaders"]);
        delivery.body = body_from_json(
            &effects
                .text
                .map_or(self.context["body"].take(), Value::from),
        );
        !effects.drop
    }
}

/// What a webhook of 0.3 gets for an event, which edits may have changed (9.5).
fn as_task(task: &Task, event: &Value) -> Value {
    let Some(update) = event.get("statusUpdate") else {
        return v0_3::reply::event(event.clone(), false);
    };
    let mut whole = json!({ "task": task });
    for (member, of_update) in [
        ("id", "taskId"),
        ("contextId", "contextId"),
        ("status", "status"),
    ] {
        whole["task"][member] = update[of_update].clone();
    }
    v0_3::reply::event(whole, false)
}
