//! Serving one request with edits applied to it and to its answer.

use std::sync::Arc;

use a2a_tck_schemas::{Operation, Version};
use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{Response, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Agent,
    edited_reply::{as_reply_to, edited, operation_of, success},
    edited_stream::EditedStream,
    oauth_response,
};
use crate::{
    binding::{Encoder, RawRequest, Route, event_stream},
    call::{Call, task_named_in},
    card::Form,
    connection::Connection,
    edits::{
        EditContext, Edits, Stage, body_from_json, body_to_json, edit_frames, headers_from_json,
        headers_to_json,
    },
    failure::Failure,
    journal::Recorder,
    reply::{Answer, Events, Reply},
    service,
    setup::Setup,
};

struct EditedCall<'a> {
    agent: &'a Agent,
    setup: &'a Setup,
    recorder: &'a Recorder,
    connection: &'a Arc<Connection>,
    edits: Edits,
    raw: RawRequest,
    /// The context before any edit.
    original: EditContext,
    context: EditContext,
}

type Answered = Result<Answer, Failure>;

pub(super) async fn respond(
    agent: &Agent,
    setup: &Setup,
    raw: RawRequest,
    recorder: &Recorder,
    connection: &Arc<Connection>,
) -> Response<Body> {
    let route = Route::of(raw.clone(), setup);
    let mut context = EditContext::of_request(&raw, &route, setup);
    let operation = context["operation"].as_str().unwrap_or_default();
    let task_id = task_named_in(&context["params"]).unwrap_or_default();
    let own_id = context["params"]["id"].as_str().unwrap_or_default();
    context["visit"] = agent.edits.count_visit(operation, task_id, own_id).into();
    let (calls, recent_calls) = agent.edits.count_call();
    context["load"] =
        json!({ "calls": calls, "recentCalls": recent_calls, "isBusy": agent.service.is_busy() });
    let edits = agent.edits.current();
    EditedCall {
        agent,
        setup,
        recorder,
        connection,
        edits,
        raw,
        original: context.clone(),
        context,
    }
    .run(route)
    .await
}

impl EditedCall<'_> {
    async fn run(mut self, mut route: Route) -> Response<Body> {
        let effects = self.edits.apply(Stage::Request, &mut self.context);
        effects.now.interrupt(self.connection).await;
        if effects.fired {
            route = self.reroute();
        }
        let response = match (route, effects.now.fail) {
            (Route::Call(encoder, call), fail) => {
                let forced = fail
                    .map(Err)
                    .or_else(|| Some(Ok(success(&call, &effects.succeed?)?)));
                return self.call(encoder, call, forced).await;
            }
            (Route::OAuth(server, request), fail) => {
                let answer = fail.map_or_else(|| server.answer(&request), Err);
                oauth_response(answer, self.recorder)
            }
            (_, Some(failure)) | (Route::Nowhere(failure), _) => {
                self.recorder.record(Err(&failure));
                Encoder::Rest.unary(Err(&failure))
            }
            (Route::Keys, _) => self.agent.keys(),
            (Route::Card(request), _) => {
                let edited = self.card(json!(self.setup.card));
                self.setup.serve_card(&request, edited)
            }
        };
        self.send(&Encoder::Rest, response, None).await
    }

    fn reroute(&mut self) -> Route {
        let route = self
            .context
            .route(&self.original, &mut self.raw, self.setup);
        self.context["binding"] = json!(route.binding());
        route
    }

    async fn call(
        mut self,
        mut encoder: Encoder,
        mut call: Call,
        forced: Option<Answered>,
    ) -> Response<Body> {
        let mut answer = match forced {
            Some(answer) => answer,
            None => {
                self.agent
                    .service
                    .answer(self.setup, &call, self.recorder)
                    .await
            }
        };
        if let Err(failure) = answer {
            answer = self.on_error(failure, &mut encoder, &mut call).await;
        }
        let answer = match answer {
            Ok(Answer::One(reply)) => self.on_reply(reply, &call).await,
            Ok(Answer::Stream(events)) => Ok(Answer::Stream(self.on_events(events, &call))),
            Err(failure) => Err(failure),
        };
        self.context["error"] = json!(answer.as_ref().err());
        let (mut response, stream) = match self.recorder.observe(answer) {
            Ok(Answer::Stream(events)) if !encoder.is_notification() => {
                let (head, body) = self.frames(&encoder, events).into_parts();
                (Response::from_parts(head, Bytes::new()), Some(body))
            }
            Ok(Answer::Stream(_)) => (encoder.unary(Ok(&Reply::Empty {})), None),
            Ok(Answer::One(reply)) => (encoder.unary(Ok(&reply)), None),
            Err(failure) => (encoder.unary(Err(&failure)), None),
        };
        response
            .headers_mut()
            .extend(service::headers(self.setup, &call));
        self.send(&encoder, response, stream).await
    }

    async fn on_error(
        &mut self,
        failure: Failure,
        encoder: &mut Encoder,
        call: &mut Call,
    ) -> Answered {
        let streams = operation_of(call).streams();
        self.context["error"] = json!(failure);
        let effects = self.edits.apply(Stage::Error, &mut self.context);
        effects.now.interrupt(self.connection).await;
        let changed = Failure::deserialize(self.context["error"].take()).unwrap_or(failure);
        if let Some(answer) = effects.succeed.and_then(|json| success(call, &json)) {
            return Ok(answer);
        }
        if effects.retry
            && let Route::Call(new_encoder, new_call) = self.reroute()
        {
            *encoder = new_encoder;
            let answer = self
                .agent
                .service
                .answer(self.setup, &new_call, self.recorder)
                .await;
            // The client still waits for the kind of answer that it asked for.
            if call.operation.is_err() {
                *call = new_call;
            }
            self.context["operation"] = json!(call.operation.as_ref().ok());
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
        let is_new_card = card.is_some();
        if let Some(card) = card {
            body = Form::Of(Version::V1_0).write(card, self.setup.signer.as_ref());
        }
        self.context["body"] = body;
        let effects = self.edits.apply(Stage::Reply, &mut self.context);
        effects.now.interrupt(self.connection).await;
        let body = self.context["body"].take();
        let changed =
            (effects.fired || is_new_card).then(|| edited(call.binding, operation, &body));
        // The journal should know the task, whatever becomes of the reply.
        self.recorder.record(Ok(&reply));
        effects
            .now
            .fail
            .map_or(Ok(Answer::One(changed.flatten().unwrap_or(reply))), Err)
    }

    fn on_events(&self, events: Events, call: &Call) -> Events {
        if !self.edits.cover(Stage::Event) {
            return events;
        }
        EditedStream::wrap(
            events,
            self.edits.clone(),
            self.context.clone(),
            self.agent.service.clone(),
            call.clone(),
            self.connection.clone(),
        )
    }

    fn frames(&self, encoder: &Encoder, events: Events) -> Response<Body> {
        if matches!(encoder, Encoder::Grpc) || !self.edits.cover(Stage::Frame) {
            return encoder.stream(events);
        }
        event_stream(edit_frames(
            events,
            encoder.clone(),
            self.edits.clone(),
            self.context.clone(),
            self.connection.clone(),
        ))
    }

    /// The card as edits leave it, without signatures, or nothing if none applies.
    fn card(&mut self, mut card: Value) -> Option<Value> {
        card.as_object_mut()?.remove("signatures");
        self.context["body"] = card;
        let effects = self.edits.apply(Stage::Card, &mut self.context);
        let card = self.context["body"].take();
        effects.fired.then_some(card)
    }

    async fn send(
        mut self,
        encoder: &Encoder,
        mut response: Response<Bytes>,
        mut stream: Option<Body>,
    ) -> Response<Body> {
        if self.edits.cover(Stage::Response) {
            let is_json = stream.is_none() && !matches!(encoder, Encoder::Grpc);
            let body = if is_json {
                body_to_json(response.body())
            } else {
                Value::Null
            };
            self.context["status"] = response.status().as_u16().into();
            self.context["outHeaders"] = headers_to_json(response.headers());
            self.context["body"] = body.clone();
            let effects = self.edits.apply(Stage::Response, &mut self.context);
            effects.now.interrupt(self.connection).await;
            let status = u16::deserialize(&self.context["status"])
                .ok()
                .and_then(|it| StatusCode::from_u16(it).ok());
            *response.status_mut() = status.unwrap_or(response.status());
            *response.headers_mut() = headers_from_json(&self.context["outHeaders"]);
            let changed =
                (self.context["body"] != body).then(|| body_from_json(&self.context["body"]));
            if let Some(body) = effects.text.map(Bytes::from).or(changed) {
                (*response.body_mut(), stream) = (body, None);
            }
            if stream.is_none() && effects.afterwards.is_endless() {
                stream = Some(
                    effects
                        .afterwards
                        .after(response.body().clone(), self.connection.clone()),
                );
            }
        }
        match stream {
            Some(stream) => response.map(|_| stream),
            None => encoder.finish(response),
        }
    }
}
