//! One dialled interface, and what the run has learnt about it.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize},
    },
};

use a2a_tck_schemas::Operation;
use parking_lot::Mutex;
use reqwest::Client;
use serde_json::json;
use tokio::sync::OnceCell;
use url::Url;

use super::{flight::Flight, opening::Opening, shared::Prepared, unknown_id};
use crate::{
    Binding, Caller, SettingsError,
    http::{Network, Presented},
    protocol::card::Card,
    runner::discover::Interface,
    traffic::{End, Exchange, Subject, Trouble},
};

/// After this many calls of one kind in a row have hung or flooded, no more are made.
const STRIKES: usize = 3;
const REMEMBERED_REQUESTS: usize = 5;

pub(super) struct Link {
    pub network: Arc<Network>,
    pub client: Client,
    pub interface: Interface,
    pub url: Url,
    /// The card's required extensions, as the value of the header.
    pub extensions: Option<String>,
    pub credentials: HashMap<Caller, Presented>,
    /// The agent takes only `application/json` on HTTP+JSON, which is no MUST.
    pub needs_plain_json: AtomicBool,
    /// How many requests have got past the rate limit.
    pub admitted: AtomicUsize,
    pub greeting: OnceCell<Prepared<()>>,
    pub opening: OnceCell<Prepared<Opening>>,
    /// The tasks that reading scenarios share, by what was asked for.
    pub shared: Mutex<HashMap<String, Arc<OnceCell<Prepared<()>>>>>,
    /// Held while finding out whether the agent is still there.
    roll_call: tokio::sync::Mutex<()>,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    death: Option<Trouble>,
    strikes: HashMap<Subject, (usize, Trouble)>,
    last_requests: VecDeque<String>,
}

impl Link {
    pub(super) fn new(
        network: Arc<Network>,
        card: &Card,
        interface: &Interface,
        url: &Url,
    ) -> Result<Self, SettingsError> {
        let settings = &network.settings;
        let mut credentials = HashMap::from([
            (Caller::Main, Presented::new(&settings.credentials, card)?),
            (Caller::Anonymous, Presented::default()),
            (Caller::Wrong, Presented::wrong(card)),
        ]);
        if let Some(outsider) = &settings.outsider {
            credentials.insert(Caller::Outsider, Presented::new(outsider, card)?);
        }
        let extensions: Vec<_> = card.extensions(true).collect();
        Ok(Self {
            client: network.client(interface.binding, url)?,
            network,
            interface: interface.clone(),
            url: url.clone(),
            extensions: (!extensions.is_empty()).then(|| extensions.join(",")),
            credentials,
            needs_plain_json: AtomicBool::new(false),
            admitted: AtomicUsize::new(0),
            greeting: OnceCell::new(),
            opening: OnceCell::new(),
            shared: Mutex::default(),
            roll_call: tokio::sync::Mutex::default(),
            health: Mutex::default(),
        })
    }

    pub(super) fn binding(&self) -> Binding {
        self.interface.binding
    }

    pub(super) fn has_answered(&self) -> bool {
        self.greeting.get().is_some_and(|it| it.outcome.is_ok())
    }

    /// Refuses a call that could only wait for another timeout.
    pub(super) fn admit(&self, subject: Subject) -> Result<(), Trouble> {
        let health = self.health.lock();
        let struck_out = health
            .strikes
            .get(&subject)
            .filter(|(count, _)| *count >= STRIKES)
            .map(|(_, trouble)| trouble);
        health
            .death
            .as_ref()
            .or(struck_out)
            .cloned()
            .map_or(Ok(()), Err)
    }

    pub(super) fn note(&self, exchange: &Exchange) {
        let mut health = self.health.lock();
        match (&exchange.end, exchange.trouble()) {
            (End::TimedOut(_) | End::OverLimit(_), Some(trouble)) => {
                health
                    .strikes
                    .entry(exchange.subject)
                    .or_insert((0, trouble))
                    .0 += 1;
            }
            (_, None) => {
                health.strikes.remove(&exchange.subject);
            }
            _ => {}
        }
        if !matches!(exchange.end, End::NoConnection(_)) {
            if health.last_requests.len() == REMEMBERED_REQUESTS {
                health.last_requests.pop_front();
            }
            let kind = if exchange.is_invalid() {
                "invalid "
            } else {
                ""
            };
            let fate = if exchange.response.is_some() {
                ""
            } else {
                " (unanswered)"
            };
            health
                .last_requests
                .push_back(format!("{kind}{}{fate}", exchange.name()));
        }
    }

    pub(super) fn death(&self) -> Option<Trouble> {
        self.health.lock().death.clone()
    }

    /// Finds out whether an agent that has answered is still there, so that its death is
    /// reported once.
    pub(super) async fn call_the_roll(self: &Arc<Self>) -> Result<(), Trouble> {
        let _alone = self.roll_call.lock().await;
        if let Some(death) = self.death() {
            return Err(death);
        }
        let unsent = self.call(
            Operation::GetTask,
            json!({ "id": unknown_id::guess() }),
            Caller::Main,
        );
        let Some(unsent) = unsent.ok().filter(|_| self.has_answered()) else {
            return Ok(());
        };
        let answer = Flight::launch(self.clone(), unsent).land().await;
        answer
            .trouble()
            .map_or(Ok(()), |cause| Err(self.declare_dead(&cause)))
    }

    /// Gives the interface up, so that every scenario reports this one cause.
    fn declare_dead(&self, cause: &Trouble) -> Trouble {
        let mut health = self.health.lock();
        let last = Vec::from(health.last_requests.clone()).join(", ");
        let message = format!(
            "the agent stopped answering during the run ({}); its last requests were: {last}",
            cause.message
        );
        let fix = "look in the agent's log for a crash; \
            --jobs 1 --trace shows the request that causes it";
        health
            .death
            .get_or_insert(Trouble::new(message, fix))
            .clone()
    }
}
