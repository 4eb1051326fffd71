//! The steps that hand out a webhook and wait for its calls.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use tokio::{sync::watch, time::timeout};

use super::{player::Player, polling::LAG_PAUSES};
use crate::{
    Settings,
    check::webhook,
    http::receiver::{Deliveries, Receiver},
    protocol::host,
    suite::{Abort, Step, Until},
    traffic::{Role, Trouble},
};

/// How long a webhook on loopback may take once its task is seen to have settled.
const WEBHOOK_WAIT: Duration = Duration::from_secs(2);

impl<'s> Player<'s> {
    pub(super) async fn open_webhook(&mut self, step: &'s Step) -> Result<(), Abort> {
        let session = self.talk.session;
        if session.settings().webhook_url.is_none() && !host::is_local(&self.talk.link.url) {
            return Err(Abort::not_exercised(
                "a remote agent gets no webhook unless --webhook-url names one",
            ));
        }
        let receiver = session
            .receiver
            .get_or_init(|| Receiver::start(session.network.clone()))
            .await;
        let (url, deliveries) = receiver
            .as_ref()
            .map_err(Trouble::clone)?
            .open(self.talk.link.binding());
        let name = step.name.as_deref().unwrap_or_default();
        self.variables
            .set(name, json!({ "url": url.as_str(), "deliveries": [] }));
        self.webhooks.push((name, deliveries));
        Ok(())
    }

    pub(super) async fn wait_for_webhook(
        &mut self,
        step: &Step,
        place: usize,
        until: Until,
    ) -> Result<(), Abort> {
        let session = self.talk.session;
        let (name, deliveries) = &mut self.webhooks[place];
        let (name, arrived) = (*name, arrivals(deliveries, until, session.settings()).await);
        self.collect_deliveries();
        if let Some(trouble) = arrived.over_limit {
            return Err(trouble.into());
        }
        let receiver = session.receiver.get().and_then(|it| it.as_ref().ok());
        if !arrived.tell_of(until) && receiver.is_some_and(Receiver::is_behind) {
            return Err(Abort::not_exercised(
                "the kit could not read the agent's large webhook calls in time",
            ));
        }
        let url = self.variables.get(name)["url"].as_str().unwrap_or_default();
        if let Some((index, ..)) = webhook::registration(&self.talk.transcript, url) {
            let is_certain = session.settings().webhook_url.is_some()
                && webhook::was_in_time(&self.talk.transcript, index, LAG_PAUSES.iter().sum());
            let sink = &mut self.talk.violations.on(index);
            webhook::check_arrival(&arrived.kept, until, is_certain, sink);
        }
        if arrived.kept.is_empty() {
            return Err(Abort::not_exercised("the webhook was never called"));
        }
        self.check_variable(step, name)
    }

    fn collect_deliveries(&mut self) {
        for (name, deliveries) in &self.webhooks {
            let deliveries = &deliveries.borrow().kept;
            let bodies: Vec<&Value> = deliveries.iter().map(|it| &it.request.params).collect();
            self.variables.set(
                name,
                json!({ "url": self.variables.get(name)["url"], "deliveries": bodies }),
            );
            for delivery in deliveries {
                self.talk.transcript.add(Arc::clone(delivery), Role::Judged);
            }
        }
    }
}

/// What a webhook has got, once it has heard enough or the wait is over.
async fn arrivals(
    deliveries: &mut watch::Receiver<Deliveries>,
    until: Until,
    settings: &Settings,
) -> Deliveries {
    let patience = match settings.webhook_url {
        Some(_) => settings.timeout,
        None => WEBHOOK_WAIT,
    };
    let first_call = deliveries.wait_for(|it| !it.kept.is_empty() || it.over_limit.is_some());
    // One call shows that the agent can reach the kit, so the rest get more time.
    if timeout(patience, first_call).await.is_ok() {
        let last_word = deliveries.wait_for(|it| it.tell_of(until) || it.over_limit.is_some());
        let _ = timeout(settings.grace(), last_word).await;
    }
    deliveries.borrow().clone()
}
