//! One agent: it records a request, applies the edits that are in force, and calls the service.

mod edited_call;
mod edited_reply;
mod edited_stream;

use std::sync::{Arc, atomic::Ordering};

use a2a_tck_schemas::media_type;
use axum::body::Body;
use bytes::Bytes;
use http::{Response, StatusCode};
use serde_json::{Value, json};

use crate::{
    Error,
    binding::{Encoder, RawRequest, Route},
    connection::Connection,
    edits::{ActiveEdits, Overrides},
    failure::Failure,
    http_util::{to_json, with_media_type},
    journal::{Journal, Recorder},
    oauth,
    options::Options,
    script::Script,
    service::{self, Service},
    setup::{Mount, Setup},
    signature,
};

pub(crate) struct Agent {
    /// Its name in the control API.
    pub id: String,
    pub service: Arc<Service>,
    pub journal: Journal,
    pub edits: Arc<ActiveEdits>,
    /// What the profile, the quirks and the faults lay over the script.
    layers: Vec<Script>,
}

impl Agent {
    pub(crate) fn new(
        id: String,
        script: &Script,
        overrides: Overrides,
        mount: &Mount,
        options: Arc<Options>,
    ) -> Result<Self, Error> {
        let setup = Setup::new(
            &stack(script, &overrides.layers),
            mount,
            options.seed,
            &options.versions,
            None,
        )?;
        let edits = Arc::new(ActiveEdits::new(overrides.edits, &script.trouble));
        Ok(Self {
            id,
            service: Arc::new(Service::new(setup, edits.clone(), options)),
            journal: Journal::default(),
            edits,
            layers: overrides.layers,
        })
    }

    pub(crate) fn setup(&self) -> Arc<Setup> {
        self.service.setup()
    }

    /// The setup that the agent would have with another script.
    pub(crate) fn setup_for(&self, script: &Script) -> Result<Setup, Error> {
        let (old, options) = (self.setup(), &self.service.options);
        Setup::new(
            &stack(script, &self.layers),
            &old.mount,
            options.seed,
            &options.versions,
            Some(&old),
        )
    }

    /// Follows another script from now on. Tasks under way finish the steps that they began with.
    pub(crate) fn reload(&self, script: &Script, setup: Setup) {
        self.service.set_setup(setup);
        self.edits.reload(&script.trouble);
    }

    pub(crate) async fn respond(
        &self,
        setup: Arc<Setup>,
        raw: RawRequest,
        connection: &Arc<Connection>,
    ) -> Response<Body> {
        let sequence = self
            .service
            .options
            .requests
            .fetch_add(1, Ordering::Relaxed)
            + 1;
        let recorder =
            self.journal
                .record(sequence, &setup, &raw, self.service.options.log.as_ref());
        let response = if self.edits.is_idle() {
            self.respond_unedited(&setup, raw, &recorder).await
        } else {
            Box::pin(edited_call::respond(
                self, &setup, raw, &recorder, connection,
            ))
            .await
        };
        recorder.observe_response(response)
    }

    async fn respond_unedited(
        &self,
        setup: &Setup,
        raw: RawRequest,
        recorder: &Recorder,
    ) -> Response<Body> {
        match Route::of(raw, setup) {
            Route::Call(encoder, call) => {
                let answer = self.service.answer(setup, &call, recorder);
                let headers = service::headers(setup, &call);
                // The request may be large, and the answer long in coming.
                drop(call);
                let mut response = encoder.respond(recorder.observe(answer.await));
                response.headers_mut().extend(headers);
                response
            }
            Route::Card(request) => setup.serve_card(&request, None).map(Body::from),
            Route::Keys => self.keys().map(Body::from),
            Route::OAuth(server, request) => {
                oauth_response(server.answer(&request), recorder).map(Body::from)
            }
            Route::Nowhere(failure) => Encoder::Rest.respond(recorder.observe(Err(failure))),
        }
    }

    pub(crate) fn keys(&self) -> Response<Bytes> {
        let keys = json!({ "keys": [signature::card_key(self.service.options.seed)] });
        with_media_type(StatusCode::OK, media_type::JSON, to_json(&keys).into())
    }
}

fn oauth_response(answer: Result<Value, Failure>, recorder: &Recorder) -> Response<Bytes> {
    if let Err(failure) = &answer {
        recorder.record_error(oauth::error_code(failure), &failure.message);
    }
    oauth::response(&answer)
}

fn stack<'a>(script: &'a Script, layers: &'a [Script]) -> Vec<&'a Script> {
    [script].into_iter().chain(layers).collect()
}
