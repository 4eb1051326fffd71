//! One agent, and the way of a request through it.

use std::sync::{Arc, atomic::Ordering};

use a2a_tck_schemas::media_type;
use axum::body::Body;
use bytes::Bytes;
use futures_util::Stream;
use http::{Response, StatusCode};
use parking_lot::{Mutex, RwLock};
use serde_json::json;

use crate::{
    binding::{Arrival, Route, Wire, labelled, to_json},
    call::Call,
    journal::{Journal, Note},
    options::Options,
    script::Script,
    server::Link,
    service::{self, State},
    setup::{Setup, Site},
    signature,
    store::Update,
    tamper::{self, Deliveries, Deviations, Tamper},
    webhook::Webhook,
};

pub(crate) struct Agent {
    /// Its name in the control API.
    pub id: String,
    pub options: Arc<Options>,
    pub state: Mutex<State>,
    pub journal: Journal,
    pub tamper: Arc<Tamper>,
    setup: RwLock<Arc<Setup>>,
    /// What the profile, the quirks and the faults lay over the script.
    layers: Vec<Script>,
}

impl Agent {
    pub(crate) fn new(
        id: String,
        script: &Script,
        deviations: Deviations,
        site: &Site,
        options: Arc<Options>,
    ) -> Self {
        let setup = Setup::new(&stack(script, &deviations.layers), site, options.seed, 0);
        Self {
            id,
            state: Mutex::new(State::new(&options)),
            journal: Journal::default(),
            tamper: Arc::new(Tamper::new(deviations.edits, &script.trouble)),
            setup: RwLock::new(Arc::new(setup)),
            layers: deviations.layers,
            options,
        }
    }

    pub(crate) fn setup(&self) -> Arc<Setup> {
        self.setup.read().clone()
    }

    /// Follows another script from now on. Tasks under way finish the steps that they began with.
    pub(crate) fn reload(&self, script: &Script) {
        let old = self.setup();
        let setup = Setup::new(
            &stack(script, &self.layers),
            &old.site,
            self.options.seed,
            old.revision + 1,
        );
        *self.setup.write() = Arc::new(setup);
        self.tamper.reload(&script.trouble);
    }

    /// Forgets every task. Their streams and blocking calls end with an error.
    pub(crate) fn forget_tasks(&self) {
        let forgotten = std::mem::replace(&mut *self.state.lock(), State::new(&self.options));
        drop(forgotten);
    }

    pub(crate) async fn respond(
        self: &Arc<Self>,
        setup: Arc<Setup>,
        arrival: Arrival,
        link: &Arc<Link>,
    ) -> Response<Body> {
        let sequence = self.options.requests.fetch_add(1, Ordering::Relaxed) + 1;
        let note = self
            .journal
            .note(sequence, &setup, &arrival, self.options.log.as_ref());
        let response = if self.tamper.is_idle() {
            self.respond_faithfully(&setup, arrival, &note).await
        } else {
            Box::pin(tamper::respond(self, &setup, arrival, &note, link)).await
        };
        note.answered(response.status());
        response
    }

    async fn respond_faithfully(
        self: &Arc<Self>,
        setup: &Setup,
        arrival: Arrival,
        note: &Note,
    ) -> Response<Body> {
        match Route::of(arrival, setup) {
            Route::Call(wire, call) => {
                let answer = service::answer(self, setup, &call);
                let headers = service::headers(setup, &call);
                // The request may be large, and the answer long in coming.
                drop(call);
                let mut response = wire.respond(note.observe(answer.await));
                response.headers_mut().extend(headers);
                response
            }
            Route::Card(request) => setup.published.respond(&request).map(Body::from),
            Route::Keys => self.keys().map(Body::from),
            Route::Nowhere(failure) => Wire::Rest.respond(note.observe(Err(failure))),
        }
    }

    /// Sends these events to a webhook that `call` registers. Like answers, they pass the edits.
    pub(crate) fn start_webhook(
        &self,
        webhook: &mut Webhook,
        updates: impl Stream<Item = Arc<Update>> + Send + 'static,
        setup: &Setup,
        call: &Call,
    ) {
        let deliveries = Deliveries::new(self.tamper.clone(), setup, call, webhook.headers());
        webhook.weight += deliveries.weight();
        webhook.start(&self.options, deliveries.of(updates));
    }

    pub(crate) fn keys(&self) -> Response<Bytes> {
        let keys = json!({ "keys": [signature::card_key(self.options.seed)] });
        labelled(StatusCode::OK, media_type::JSON, to_json(&keys).into())
    }
}

fn stack<'a>(script: &'a Script, layers: &'a [Script]) -> Vec<&'a Script> {
    [script].into_iter().chain(layers).collect()
}
