//! Edits to the events of a stream.

use std::{collections::VecDeque, sync::Arc};

use a2a_tck_schemas::Operation;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::edited_reply::edited;
use crate::{
    call::{Call, Params},
    connection::Connection,
    edits::{Disruption, EditContext, Edits, Held, Position, Stage},
    failure::Failure,
    journal::Recorder,
    reply::{Event, Events},
    service::Service,
};

/// A stream whose events pass through the edits.
pub(super) struct EditedStream {
    /// Absent once it has ended.
    source: Option<Events>,
    edits: Edits,
    context: EditContext,
    service: Arc<Service>,
    call: Call,
    cancels_on_hangup: bool,
    connection: Arc<Connection>,
    position: Position,
    held: Held<Event>,
    due: VecDeque<Step>,
}

enum Step {
    Send(Result<Event, Failure>),
    Disrupt(Disruption),
}

impl EditedStream {
    pub(super) fn wrap(
        events: Events,
        edits: Edits,
        context: EditContext,
        service: Arc<Service>,
        call: Call,
        connection: Arc<Connection>,
    ) -> Events {
        let this = Self {
            source: Some(events),
            edits,
            context,
            service,
            call,
            cancels_on_hangup: false,
            connection,
            position: Position::default(),
            held: Held::new(),
            due: VecDeque::new(),
        };
        stream::unfold(this, async |mut this| Some((this.next().await?, this))).boxed()
    }

    async fn next(&mut self) -> Option<Result<Event, Failure>> {
        loop {
            match self.due.pop_front() {
                Some(Step::Send(event)) => return Some(event),
                Some(Step::Disrupt(disruption)) => {
                    disruption.interrupt(&self.connection).await;
                    if disruption.close || disruption.fail.is_some() {
                        self.source = None;
                        self.due.clear();
                        return disruption.fail.map(Err);
                    }
                }
                None => match self.source.as_mut()?.next().await {
                    Some(Ok(event)) => self.enqueue(event),
                    end => {
                        self.source = None;
                        let held = self.held.release(|_| true).into_iter().map(Ok);
                        self.due.extend(held.chain(end).map(Step::Send));
                    }
                },
            }
        }
    }

    fn enqueue(&mut self, event: Event) {
        let is_final = self.position.enter(&mut self.context, event.body.to_json());
        let effects = self.edits.apply(Stage::Event, &mut self.context);
        self.cancels_on_hangup |= effects.cancel_on_hangup;
        let rewrite = |json: &Value| {
            edited(self.call.binding, Operation::SubscribeToTask, json)
                .unwrap_or_else(|| event.body.clone())
        };
        let body = if effects.fired {
            rewrite(&self.context["body"])
        } else {
            event.body.clone()
        };
        let make = |json: &Value| Event::of(rewrite(json));
        let out = self
            .held
            .pass(&effects, Event { body, ..event }, is_final, make);
        self.due.push_back(Step::Disrupt(effects.now));
        self.due.extend(out.into_iter().map(Ok).map(Step::Send));
        self.due.push_back(Step::Disrupt(effects.afterwards));
    }
}

impl Drop for EditedStream {
    fn drop(&mut self) {
        if !self.cancels_on_hangup || self.source.is_none() {
            return;
        }
        let (id, tenant) = (
            &self.context["first"]["task"]["id"],
            &self.context["params"]["tenant"],
        );
        let cancel = Call {
            operation: Ok(Operation::CancelTask),
            params: Params::Value(json!({ "id": id, "tenant": tenant })),
            ..self.call.clone()
        };
        // The cancel is carried out at once, and nobody waits for its reply.
        drop(
            self.service
                .answer(&self.service.setup(), &cancel, &Recorder::default()),
        );
    }
}
