//! One request on its way through the edits: in to the core, and its answer back out.

use std::sync::Arc;

use a2a_tck_schemas::Operation;
use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{Response, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Edits,
    edit::Stage,
    flow::Flow,
    forged::{as_reply_to, edited, operation_of, success},
    scene::{Scene, body_from_json, body_to_json, headers_from_json, headers_to_json},
    sse,
};
use crate::{
    agent::Agent,
    binding::{Arrival, Route, Wire, event_stream},
    call::{Call, task_named_in},
    card::Published,
    failure::Failure,
    id::Id,
    journal::Note,
    reply::{Answer, Events, Reply},
    server::Link,
    service,
    setup::Setup,
    signature,
};

struct Exchange<'a> {
    agent: &'a Arc<Agent>,
    setup: &'a Setup,
    note: &'a Note,
    link: &'a Arc<Link>,
    edits: Edits,
    arrival: Arrival,
    /// The scene before any edit.
    untouched: Scene,
    scene: Scene,
}

type Answered = Result<Answer, Failure>;

pub(crate) async fn respond(
    agent: &Arc<Agent>,
    setup: &Setup,
    arrival: Arrival,
    note: &Note,
    link: &Arc<Link>,
) -> Response<Body> {
    let route = Route::of(arrival.clone(), setup);
    let mut scene = Scene::of_request(&arrival, &route, setup);
    let visited = Id::hash(&[
        scene["operation"].as_str().unwrap_or_default().as_bytes(),
        task_named_in(&scene["params"])
            .unwrap_or_default()
            .as_bytes(),
    ]);
    scene["visit"] = agent.tamper.visits.lock().count(visited).into();
    let edits = agent.tamper.edits();
    Exchange {
        agent,
        setup,
        note,
        link,
        edits,
        arrival,
        untouched: scene.clone(),
        scene,
    }
    .run(route)
    .await
}

impl Exchange<'_> {
    async fn run(mut self, mut route: Route) -> Response<Body> {
        let effects = self.edits.play(Stage::Request, &mut self.scene);
        effects.now.interrupt(self.link).await;
        if effects.fired {
            route = self.reroute();
        }
        let response = match (route, effects.now.fail) {
            (Route::Call(wire, call), fail) => {
                let forced = fail
                    .map(Err)
                    .or_else(|| Some(Ok(success(&call, &effects.succeed?)?)));
                return self.call(wire, call, forced).await;
            }
            (_, Some(failure)) | (Route::Nowhere(failure), _) => {
                self.note.see(Err(&failure));
                Wire::Rest.unary(Err(&failure))
            }
            (Route::Keys, _) => self.agent.keys(),
            (Route::Card(request), _) => match self.card(json!(self.setup.card)) {
                Some(card) => Published::new(&card, self.setup.revision).respond(&request),
                None => self.setup.published.respond(&request),
            },
        };
        self.send(&Wire::Rest, response, None).await
    }

    fn reroute(&mut self) -> Route {
        let route = self
            .scene
            .route(&self.untouched, &mut self.arrival, self.setup);
        self.scene["binding"] = json!(route.binding());
        route
    }

    async fn call(
        mut self,
        mut wire: Wire,
        mut call: Call,
        forced: Option<Answered>,
    ) -> Response<Body> {
        let mut answer = match forced {
            Some(answer) => answer,
            None => service::answer(self.agent, self.setup, &call).await,
        };
        if let Err(failure) = answer {
            answer = self.on_error(failure, &mut wire, &mut call).await;
        }
        let answer = match answer {
            Ok(Answer::One(reply)) => self.on_reply(reply, &call).await,
            Ok(Answer::Stream(events)) => Ok(Answer::Stream(self.on_events(events, &call))),
            Err(failure) => Err(failure),
        };
        self.scene["error"] = json!(answer.as_ref().err());
        let (mut response, stream) = match self.note.observe(answer) {
            Ok(Answer::Stream(events)) if !wire.is_notification() => {
                let (head, body) = self.frames(&wire, events).into_parts();
                (Response::from_parts(head, Bytes::new()), Some(body))
            }
            Ok(Answer::Stream(_)) => (wire.unary(Ok(&Reply::Empty {})), None),
            Ok(Answer::One(reply)) => (wire.unary(Ok(&reply)), None),
            Err(failure) => (wire.unary(Err(&failure)), None),
        };
        response
            .headers_mut()
            .extend(service::headers(self.setup, &call));
        self.send(&wire, response, stream).await
    }

    async fn on_error(&mut self, failure: Failure, wire: &mut Wire, call: &mut Call) -> Answered {
        let streams = operation_of(call).streams();
        self.scene["error"] = json!(failure);
        let effects = self.edits.play(Stage::Error, &mut self.scene);
        effects.now.interrupt(self.link).await;
        let changed = Failure::deserialize(self.scene["error"].take()).unwrap_or(failure);
        if let Some(answer) = effects.succeed.and_then(|json| success(call, &json)) {
            return Ok(answer);
        }
        if effects.retry
            && let Route::Call(new_wire, new_call) = self.reroute()
        {
            *wire = new_wire;
            let answer = service::answer(self.agent, self.setup, &new_call).await;
            // The client still waits for the kind of answer that it asked for.
            if call.operation.is_err() {
                *call = new_call;
            }
            self.scene["operation"] = json!(call.operation.as_ref().ok());
            return answer.map(|answer| match answer {
                Answer::One(reply) => {
                    success(call, &as_reply_to(call, &reply)).unwrap_or(Answer::One(reply))
                }
                stream => stream,
            });
        }
        let failure = effects.now.fail.unwrap_or(changed);
        if effects.as_event && streams {
            return Ok(Answer::Stream(stream::iter([Err(failure)]).boxed()));
        }
        Err(failure)
    }

    async fn on_reply(&mut self, reply: Reply, call: &Call) -> Answered {
        let operation = operation_of(call);
        let mut body = reply.to_json();
        let card = (operation == Operation::GetExtendedAgentCard)
            .then(|| self.card(body.clone()))
            .flatten();
        let is_new_card = card.map(|card| body = card).is_some();
        self.scene["body"] = body;
        let effects = self.edits.play(Stage::Reply, &mut self.scene);
        effects.now.interrupt(self.link).await;
        let body = self.scene["body"].take();
        let changed =
            (effects.fired || is_new_card).then(|| edited(call.binding, operation, &body));
        // The journal should know the task, whatever becomes of the reply.
        self.note.see(Ok(&reply));
        effects
            .now
            .fail
            .map_or(Ok(Answer::One(changed.flatten().unwrap_or(reply))), Err)
    }

    fn on_events(&self, events: Events, call: &Call) -> Events {
        if !self.edits.cover(Stage::Event) {
            return events;
        }
        Flow::wrap(
            events,
            self.edits.clone(),
            self.scene.clone(),
            self.agent.clone(),
            call.clone(),
            self.link.clone(),
        )
    }

    fn frames(&self, wire: &Wire, events: Events) -> Response<Body> {
        if matches!(wire, Wire::Grpc) || !self.edits.cover(Stage::Frame) {
            return wire.stream(events);
        }
        event_stream(sse::body(
            events,
            wire.clone(),
            self.edits.clone(),
            self.scene.clone(),
            self.link.clone(),
        ))
    }

    /// The card as edits leave it, signed anew, or nothing if none applies.
    fn card(&mut self, mut card: Value) -> Option<Value> {
        card.as_object_mut()?.remove("signatures");
        self.scene["body"] = card;
        let effects = self.edits.play(Stage::Card, &mut self.scene);
        let mut card = Some(self.scene["body"].take()).filter(|_| effects.fired)?;
        if self.setup.policy.sign_card && card.is_object() {
            card["signatures"] = json!([signature::sign(
                &card,
                self.agent.options.seed,
                &self.setup.site.url
            )]);
        }
        Some(card)
    }

    async fn send(
        mut self,
        wire: &Wire,
        mut response: Response<Bytes>,
        mut stream: Option<Body>,
    ) -> Response<Body> {
        if self.edits.cover(Stage::Response) {
            let is_json = stream.is_none() && !matches!(wire, Wire::Grpc);
            let body = if is_json {
                body_to_json(response.body())
            } else {
                Value::Null
            };
            self.scene["status"] = response.status().as_u16().into();
            self.scene["outHeaders"] = headers_to_json(response.headers());
            self.scene["body"] = body.clone();
            let effects = self.edits.play(Stage::Response, &mut self.scene);
            effects.now.interrupt(self.link).await;
            let status = u16::deserialize(&self.scene["status"])
                .ok()
                .and_then(|it| StatusCode::from_u16(it).ok());
            *response.status_mut() = status.unwrap_or(response.status());
            *response.headers_mut() = headers_from_json(&self.scene["outHeaders"]);
            let changed = (self.scene["body"] != body).then(|| body_from_json(&self.scene["body"]));
            if let Some(body) = effects.text.map(Bytes::from).or(changed) {
                (*response.body_mut(), stream) = (body, None);
            }
            if stream.is_none() && effects.afterwards.is_endless() {
                stream = Some(
                    effects
                        .afterwards
                        .after(response.body().clone(), self.link.clone()),
                );
            }
        }
        match stream {
            Some(stream) => response.map(|_| stream),
            None => wire.seal(response),
        }
    }
}
