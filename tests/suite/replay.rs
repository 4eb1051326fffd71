//! Whether a quirk's `setup` shows in the traffic. The requests of a run go to two new fixtures,
//! one with the quirk and one without. A fixture is deterministic, so their answers differ only
//! where the quirk makes them.

use std::time::Duration;

use a2a_tck_fixture::{Binding, Fixture, Request};

use crate::subject::SEED;

/// Every wait of a script ends at the timer's next tick.
const SPEED: f64 = 1e6;
/// After this many ticks with no byte, an answer is taken to stay open. The fixture runs on the
/// same thread, so ticks measure its progress however busy the machine is.
const QUIET_TICKS: usize = 20;

/// Whether any request gets another answer under the `first` quirks than under the `second`.
pub async fn differs(requests: &[Request], first: &[&str], second: &[&str]) -> bool {
    let (first, second) = (Target::start(first).await, Target::start(second).await);
    for request in requests {
        if first.answer(request).await != second.answer(request).await {
            return true;
        }
    }
    false
}

struct Target {
    fixture: Fixture,
    http: reqwest::Client,
    grpc: reqwest::Client,
}

impl Target {
    async fn start(quirks: &[&str]) -> Self {
        let builder = Fixture::builder().seed(SEED).speed(SPEED);
        let builder = quirks
            .iter()
            .fold(builder, |builder, name| builder.quirk(*name));
        let fixture = builder.start().await.unwrap();
        // The run's webhook receiver is gone.
        fixture.add_trouble("webhooks: lost").unwrap();
        // It fails only if another test has done it.
        #[expect(deprecated, reason = "the kit itself uses ring")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = || reqwest::Client::builder().no_proxy().tls_certs_only([]);
        Self {
            fixture,
            http: client().build().unwrap(),
            grpc: client().http2_prior_knowledge().build().unwrap(),
        }
    }

    /// The status, the body so far and whether it ended, without this fixture's addresses.
    async fn answer(&self, request: &Request) -> String {
        let http = self.fixture.address().to_string();
        let grpc = self.fixture.urls().grpc.unwrap_or_else(|| http.clone());
        let (client, address) = match request.binding {
            Some(Binding::Grpc) => (&self.grpc, &grpc),
            _ => (&self.http, &http),
        };
        let url = format!("http://{address}{}?{}", request.path, request.query);
        let mut outgoing = client
            .request(request.method.parse().unwrap(), url)
            .body(request.body.clone());
        for (name, value) in &request.headers {
            if !["host", "content-length", "transfer-encoding"].contains(&name.as_str()) {
                outgoing = outgoing.header(name, value);
            }
        }
        let Some(Ok(mut response)) = unless_quiet(outgoing.send()).await else {
            return "no answer".to_owned();
        };
        let mut seen = format!(
            "{} {:?} ",
            response.status(),
            response.headers().get("grpc-status")
        );
        loop {
            match unless_quiet(response.chunk()).await {
                Some(Ok(Some(bytes))) => seen += &String::from_utf8_lossy(&bytes),
                Some(_) => break,
                None => break seen += " and stays open",
            }
        }
        // Lets a wait that this request began come to its end.
        ticks(2).await;
        seen.replace(&http, "").replace(&grpc, "")
    }
}

async fn unless_quiet<T>(work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        done = work => Some(done),
        () = ticks(QUIET_TICKS) => None,
    }
}

async fn ticks(count: usize) {
    for _ in 0..count {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}
