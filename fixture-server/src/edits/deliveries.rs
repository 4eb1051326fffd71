//! Edits to the deliveries of a webhook.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use http::HeaderMap;
use serde_json::{Value, json};

use super::{
    ActiveEdits,
    context::{EditContext, body_from_json, headers_from_json, headers_to_json},
    edit::Stage,
    sequence::{Held, Position},
};
use crate::{call::Call, setup::Setup, store::Update, webhook::Delivery};

/// The deliveries to one webhook. They meet the edits in force when each is due.
pub(crate) struct Deliveries {
    edits: Arc<ActiveEdits>,
    context: EditContext,
    headers: HeaderMap,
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
    ) -> Self {
        Self {
            edits,
            context: EditContext::of_call(call, setup),
            headers,
            position: Position::default(),
            held: Held::new(),
        }
    }

    /// Roughly how many bytes of that call are kept.
    pub(crate) fn size_in_bytes(&self) -> usize {
        self.context.size_in_bytes()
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
                Some((this.pass(json!(update.event)).await, (this, updates)))
            },
        )
    }

    async fn pass(&mut self, event: Value) -> Vec<Delivery> {
        let is_final = self.position.enter(&mut self.context, event);
        self.context["outHeaders"] = headers_to_json(&self.headers);
        let mut effects = self
            .edits
            .current()
            .apply(Stage::Webhook, &mut self.context);
        let headers = headers_from_json(&self.context["outHeaders"]);
        let make = |json: &Value| Delivery {
            headers: headers.clone(),
            body: body_from_json(json),
        };
        let body = effects
            .text
            .take()
            .map_or(self.context["body"].take(), Value::from);
        let out = self.held.pass(&effects, make(&body), is_final, make);
        if !effects.now.delay.is_zero() {
            tokio::time::sleep(effects.now.delay).await;
        }
        out
    }
}
