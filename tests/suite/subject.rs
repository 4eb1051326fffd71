//! A fixture and the settings to run the kit against it with.

use std::{
    collections::BTreeSet,
    net::TcpListener,
    sync::{Arc, LazyLock},
    time::Duration,
};

use a2a_tck::{
    Binding, CardKeys, Credentials, MessageEstimate, Profile, Rule, Run, Settings, Suite, Version,
    report::{Finding, Outcome, Report, ScenarioResult},
};
use a2a_tck_fixture::{Entry, Fixture, card_key, credentials::*};
use libtest_mimic::Failed;

pub static SUITE: LazyLock<Arc<Suite>> = LazyLock::new(|| Arc::new(Suite::builtin()));

pub const PROTOCOLS: [Binding; 3] = [Binding::JsonRpc, Binding::Rest, Binding::Grpc];

pub const SEED: u64 = 7;

#[derive(Clone)]
pub struct Subject {
    pub suite: Arc<Suite>,
    pub quirks: Vec<&'static str>,
    pub fault: Option<&'static str>,
    /// Follow no test convention, and work this long on each message.
    pub echo: Option<Duration>,
    pub speed: f64,
    pub tls: bool,
    pub bindings: Vec<Binding>,
    /// The protocol versions to test. Empty means all.
    pub protocols: Vec<Version>,
    pub only: Vec<String>,
    pub profile: Option<Profile>,
    pub timeout: Duration,
    /// Tell the kit that the agent can reach its receiver.
    pub names_receiver: bool,
    pub trace: bool,
    pub budget: Option<usize>,
}

impl Default for Subject {
    fn default() -> Self {
        Self {
            suite: SUITE.clone(),
            quirks: Vec::new(),
            fault: None,
            echo: None,
            speed: 1.0,
            tls: false,
            bindings: Vec::new(),
            protocols: Vec::new(),
            only: Vec::new(),
            profile: None,
            timeout: Duration::from_secs(60),
            names_receiver: false,
            trace: false,
            budget: None,
        }
    }
}

impl Subject {
    pub async fn start(self) -> (Fixture, Settings) {
        let mut builder = Fixture::builder().seed(SEED).speed(self.speed);
        builder = self.quirks.iter().fold(builder, |it, name| it.quirk(*name));
        builder = self.fault.iter().fold(builder, |it, name| it.fault(*name));
        builder = self.echo.iter().fold(builder, |it, time| it.echo(*time));
        let mut ca_pem = None;
        if self.tls {
            let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
            builder = builder.tls(issued.cert.pem(), issued.signing_key.serialize_pem());
            ca_pem = Some(issued.cert.pem().into());
        }
        let fixture = builder.start().await.unwrap();

        let mut settings = Settings::new(fixture.url().parse().unwrap());
        let card = fixture.card();
        // The card has the fields of 1.0, those of 0.3, or both.
        let ways = [
            &card["securityRequirements"][0]["schemes"],
            &card["securityRequirements"][1]["schemes"],
            &card["security"][0],
            &card["security"][1],
        ];
        let requires = |scheme| ways.iter().any(|way| way.get(scheme).is_some());
        let (has_key, has_bearer) = (requires("apiKey"), requires("bearer"));
        let caller = |token: &str, key: &str| Credentials {
            bearer: (!has_key || has_bearer).then(|| token.to_owned()),
            api_key: has_key.then(|| key.to_owned()),
            ..Credentials::default()
        };
        settings.credentials = caller(MAIN_TOKEN, MAIN_API_KEY);
        settings.outsider = Some(caller(OUTSIDER_TOKEN, OUTSIDER_API_KEY));
        settings.forbidden = Some(caller(FORBIDDEN_TOKEN, FORBIDDEN_API_KEY));
        settings.card_keys = Some(CardKeys::parse(card_key(SEED).to_string().as_bytes()).unwrap());
        settings.ca_pem = ca_pem;
        settings.bindings = self.bindings;
        settings.protocols = self.protocols;
        settings.only = self.only;
        settings.profile = self.profile;
        settings.timeout = self.timeout;
        settings.trace = self.trace;
        settings.budget = self.budget;
        if self.names_receiver {
            let free = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
            settings.webhook_url = Some(format!("http://{}", free.unwrap()).parse().unwrap());
        }
        (fixture, settings)
    }

    pub fn run(&self) -> Report {
        self.estimate_and_run().1
    }

    pub fn estimate_and_run(&self) -> (MessageEstimate, Report) {
        self.with_run(async |run, _| (run.message_estimate(), run.execute().await))
    }

    /// Starts the fixture, and gives it and a prepared run to `work`.
    pub fn with_run<T>(&self, work: impl AsyncFnOnce(Run, &Fixture) -> T) -> T {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().build().unwrap().block_on(async {
            let (fixture, settings) = self.clone().start().await;
            let run = Run::prepare(self.suite.clone(), settings).await.unwrap();
            work(run, &fixture).await
        })
    }

    /// The same with more time for everything, for when a busy machine made the kit miss a task.
    pub fn unhurried(&self) -> Self {
        Self {
            speed: self.speed / 5.0,
            timeout: self.timeout * 5,
            ..self.clone()
        }
    }
}

/// Whether `A2A_TCK_MATRIX` has this word. `docs/faults.md` lists them.
pub fn is_asked(word: &str) -> bool {
    std::env::var("A2A_TCK_MATRIX").is_ok_and(|words| words.split(',').any(|it| it == word))
}

/// The protocol bindings on which an entry shows.
pub fn shows_on(entry: &Entry) -> Vec<Binding> {
    let mut named = entry.bindings.clone();
    named.retain(|binding| *binding != Binding::Card);
    if entry.versions == [Version::V0_3] {
        vec![Binding::JsonRpc]
    } else if named.is_empty() {
        PROTOCOLS.into()
    } else {
        named
    }
}

/// The rules that a fault breaks in a protocol version. None if it does not show there.
pub fn rules_in(fault: &Entry, version: Version) -> Vec<&'static Rule> {
    let shows = (fault.versions.is_empty() || fault.versions.contains(&version))
        && (version == Version::V1_0 || shows_on(fault).contains(&Binding::JsonRpc));
    let rules = fault.rules.iter().filter_map(|id| SUITE.rule(id));
    rules
        .filter(|rule| shows && rule.versions.contains(&version))
        .collect()
}

/// The bindings to try an entry on: one of those that it shows on, chosen by its name.
pub fn bindings_for(entry: &Entry) -> Vec<Binding> {
    let bindings = shows_on(entry);
    if is_asked("every-binding") {
        return bindings;
    }
    let sum: usize = entry.name.bytes().map(usize::from).sum();
    vec![bindings[sum % bindings.len()]]
}

pub fn findings(report: &Report) -> impl Iterator<Item = (&ScenarioResult, &Finding)> {
    let results = report.results.iter();
    results.flat_map(|result| result.findings.iter().map(move |it| (result, it)))
}

/// A line for the first finding of each rule that `is_wrong` picks.
pub fn wrong_findings(report: &Report, is_wrong: impl Fn(&Finding) -> bool) -> Vec<String> {
    let mut seen = BTreeSet::new();
    findings(report)
        .filter(|(_, it)| is_wrong(it) && seen.insert(&it.rule))
        .map(|(result, it)| {
            format!(
                "{}: {} ({}): {}",
                place(result),
                it.rule,
                it.level,
                it.message
            )
        })
        .collect()
}

/// A line for each reason that the kit could not tell.
pub fn errors(report: &Report) -> Vec<String> {
    let problem = report.problem.iter().map(|it| it.message.clone());
    problem
        .chain(reasons(report, |it| it.outcome == Outcome::Error))
        .collect()
}

/// A line for each reason that the picked results stopped for.
pub fn reasons(report: &Report, picks: impl Fn(&ScenarioResult) -> bool) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let picked = report.results.iter().filter(|it| picks(it));
    picked
        .filter_map(|result| Some((result, result.reason.as_ref()?)))
        .filter(|(_, reason)| seen.insert(*reason))
        .map(|(result, reason)| format!("{}: {}: {reason}", place(result), result.outcome))
        .collect()
}

fn place(result: &ScenarioResult) -> String {
    format!(
        "{} on {} {}",
        result.scenario, result.binding, result.protocol_version
    )
}

/// Passes if there is nothing to complain of.
pub fn verdict(complaints: impl IntoIterator<Item = String>) -> Result<(), Failed> {
    let complaints: Vec<_> = complaints.into_iter().collect();
    match complaints.is_empty() {
        true => Ok(()),
        false => Err(complaints.join("\n").into()),
    }
}
