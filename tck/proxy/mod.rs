//! A reverse proxy in front of one agent, which judges both sides of the calls that it passes on.
//!
//! `relay` moves bytes and keeps a `capture` of them. On a thread of its own, `judge` makes an
//! exchange of each capture and checks it, so that no event waits for a check.

mod capture;
mod card;
mod conversations;
mod interfaces;
mod judge;
mod log;
mod recording;
mod relay;
mod routes;
mod server;

use std::sync::{Arc, mpsc::SyncSender};

use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::{
    capture::Queue, conversations::Conversations, interfaces::Interfaces, judge::Judge, log::Log,
    relay::Relay, routes::Routes,
};
use crate::{
    Settings, SettingsError,
    http::Network,
    protocol::{card::Card, json::items},
    report::{Report, Timeline, Trouble, WatchedResults, evidence, secrets::SeenSecrets},
    runner::discover::{Agent, discover},
};

pub(crate) struct Options {
    /// With 0, a free one.
    pub port: u16,
    /// The web pages that may call.
    pub origins: Vec<String>,
    pub hides_grpc: bool,
    /// Whether to keep the calls of each task, for timelines and recordings.
    pub keeps_conversations: bool,
    /// Takes the text for each call and each finding.
    pub lines: SyncSender<String>,
}

/// Stops when dropped.
pub(crate) struct Proxy {
    url: String,
    card_url: String,
    notes: Vec<String>,
    serving: DropGuard,
    judged: oneshot::Receiver<Judge>,
}

/// What the proxy has seen.
pub(crate) struct Watched {
    pub report: Report,
    /// Every call was judged, and kept if conversations were.
    pub has_every_call: bool,
    conversations: Conversations,
    secrets: SeenSecrets,
    card: Card,
}

impl Proxy {
    /// Fetches the card and starts to listen. If there is no agent to pass calls to, a report says why.
    pub(crate) async fn start(
        settings: Settings,
        results: WatchedResults,
        options: Options,
    ) -> Result<Result<Self, Box<Report>>, SettingsError> {
        let network = Arc::new(Network::new(settings));
        let masked = |trouble: Trouble| {
            let secrets = results.secrets.own();
            Ok(Err(Box::new(Report {
                problem: Some(Trouble::new(
                    secrets.mask(&trouble.message),
                    secrets.mask(&trouble.fix),
                )),
                exchanges: evidence::of_fetches(&network.fetches.lock(), secrets),
                ..Report::blank(&network.settings.target)
            })))
        };
        let agent = match discover(&network).await? {
            Ok(agent) => agent,
            Err(trouble) => return masked(trouble),
        };
        let (routes, listeners) = Routes::bind(&agent, &network, options.port)?;
        if let Some(trouble) = routes.dead_end() {
            return masked(trouble);
        }
        let notes = notes(&agent, &routes).into_iter();
        let notes = Vec::from_iter(notes.map(|note| results.secrets.own().mask(&note)));
        let interfaces = Arc::new(Interfaces::new(&agent, &network.settings));
        let (queue, captures) = Queue::new(network.clone());
        let judge = Judge::new(
            &agent,
            &network.settings,
            interfaces.clone(),
            results,
            Conversations::new(options.keeps_conversations),
            Log(options.lines),
        );
        let stop = CancellationToken::new();
        let (url, card_url) = (routes.url(), routes.card_url());
        let relay = Arc::new(Relay {
            routes,
            interfaces,
            queue,
            origins: options.origins,
            hides_grpc: options.hides_grpc,
        });
        for (route, listener) in listeners.into_iter().enumerate() {
            tokio::spawn(server::serve(listener, route, relay.clone(), stop.clone()));
        }
        Ok(Ok(Self {
            url,
            card_url,
            notes,
            judged: judge.spawn(captures, stop.clone()),
            serving: stop.drop_guard(),
        }))
    }

    /// What stands for the target's URL.
    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn card_url(&self) -> &str {
        &self.card_url
    }

    /// How the agent differs behind the proxy.
    pub(crate) fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Hangs up on the open calls, and judges them too. `failure` is how the client ended, if badly.
    pub(crate) async fn stop(self, failure: Option<Trouble>) -> Watched {
        drop(self.serving);
        let judge = self.judged.await.expect("the judge outlives its checks");
        let mut watched = judge.finish(failure);
        watched.report.notes.extend(self.notes);
        watched
    }
}

impl Watched {
    /// A script for the fixture, unless no message was answered.
    pub(crate) fn script(&self) -> Option<String> {
        recording::script(self)
    }

    pub(crate) fn timelines(&self) -> Vec<Timeline> {
        self.conversations.timelines(&self.secrets, &self.card)
    }
}

fn notes(agent: &Agent, routes: &Routes) -> Vec<String> {
    let mut notes = routes.notes.clone();
    let mut cards = agent.cards.iter();
    if cards.any(|card| !items(&card.wire()["signatures"]).is_empty()) {
        notes.push(
            "the card is signed, and cannot stay so with the proxy's addresses: \
             it is served without its signatures"
                .to_owned(),
        );
    }
    if agent.card.offers("pushNotifications") {
        notes.push("webhooks go straight to their receiver, and are not seen".to_owned());
    }
    notes
}
