//! The webhooks that one scenario hands out, and the wait for their calls.

use std::{collections::BTreeMap, sync::OnceLock, time::Duration};

use serde_json::{Value, json};
use tokio::{sync::watch, time::timeout};
use url::Url;

use super::client::RecordingClient;
use crate::{
    Settings,
    check::webhook,
    http::receiver::{Deliveries, Receiver},
    protocol::host,
    suite::{Abort, Step, Until, template::Variables},
    traffic::{Role, Trouble, WebhookWait},
};

/// How long a webhook on loopback may take once its task is seen to have settled.
const WEBHOOK_WAIT: Duration = Duration::from_secs(2);

pub(super) type Webhook = (Url, watch::Receiver<Deliveries>);

/// By the names that the scenario gave them.
#[derive(Default)]
pub(super) struct Webhooks<'s>(BTreeMap<&'s str, watch::Receiver<Deliveries>>);

impl<'s> Webhooks<'s> {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) async fn open(
        &mut self,
        step: &'s Step,
        shared: Option<&OnceLock<Webhook>>,
        client: &RecordingClient<'_>,
        variables: &mut Variables,
    ) -> Result<(), Abort> {
        let session = client.session;
        if session.settings().webhook_url.is_none() && !host::is_local(&client.endpoint.url) {
            return Err(Abort::not_exercised(
                "a remote agent gets no webhook unless --webhook-url names one",
            ));
        }
        let start = || Receiver::start(session.network.clone());
        let receiver = session.receiver.get_or_init(start).await.as_ref();
        let receiver = receiver.map_err(Trouble::clone)?;
        let open = || receiver.open(client.endpoint.binding, client.endpoint.version);
        let (url, deliveries) = shared.map_or_else(open, |shared| shared.get_or_init(open).clone());
        let name = step.name.as_deref().unwrap_or_default();
        variables.set(name, json!({ "url": url.as_str(), "deliveries": [] }));
        self.0.insert(name, deliveries);
        Ok(())
    }

    /// Waits until a webhook has heard enough, and records what each one has got.
    pub(super) async fn wait(
        &self,
        name: &str,
        until: Until,
        client: &mut RecordingClient<'_>,
        variables: &mut Variables,
    ) -> Result<(), Abort> {
        let session = client.session;
        let arrived = arrivals(self.0[name].clone(), until, session.settings()).await;
        for (name, deliveries) in &self.0 {
            let deliveries = &deliveries.borrow().kept;
            let bodies: Vec<&Value> = deliveries.iter().map(|call| &call.request.params).collect();
            variables.set(
                name,
                json!({ "url": variables.get(name)["url"], "deliveries": bodies }),
            );
            for delivery in deliveries {
                client.transcript.add(delivery.clone(), Role::Judged);
            }
        }
        // The call that is missing may be the one that was cut.
        if (arrived.has_passed_a_limit() || !tells_of(&arrived, until))
            && let Some(trouble) = arrived.unread.and_then(|call| call.trouble())
        {
            return Err(trouble.into());
        }
        let url = variables.get(name)["url"].as_str().unwrap_or_default();
        client.transcript.add_wait(WebhookWait {
            url: url.to_owned(),
            until,
            is_reachable: session.settings().webhook_url.is_some(),
        });
        if arrived.kept.is_empty() {
            return Err(Abort::not_exercised("the webhook was never called"));
        }
        Ok(())
    }
}

/// What a webhook has got, once it has heard enough or the wait is over.
async fn arrivals(
    mut deliveries: watch::Receiver<Deliveries>,
    until: Until,
    settings: &Settings,
) -> Deliveries {
    let patience = match settings.webhook_url {
        Some(_) => settings.timeout,
        None => WEBHOOK_WAIT,
    };
    let first_call =
        deliveries.wait_for(|so_far| !so_far.kept.is_empty() || so_far.has_passed_a_limit());
    // One call shows that the agent can reach the kit, so the rest get more time.
    if timeout(patience, first_call).await.is_ok() {
        let last_call =
            deliveries.wait_for(|so_far| tells_of(so_far, until) || so_far.has_passed_a_limit());
        let _ = timeout(settings.grace(), last_call).await;
    }
    // A call that has begun is read to its end, or to its own timeout.
    let read = deliveries.wait_for(|so_far| {
        so_far.arriving == 0 || tells_of(so_far, until) || so_far.unread.is_some()
    });
    let _ = timeout(settings.timeout, read).await;
    deliveries.borrow().clone()
}

fn tells_of(deliveries: &Deliveries, until: Until) -> bool {
    (deliveries.kept.iter()).any(|call| webhook::tells_of(call, until))
}
