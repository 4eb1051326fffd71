//! The suite inside `cargo test` or `cargo nextest`: each scenario on each binding and protocol
//! version is one test.

use std::{
    any::Any,
    process::ExitCode,
    sync::{Arc, OnceLock},
};

use futures_util::{FutureExt, future::BoxFuture};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::{
    Baseline, Run, Settings, Suite,
    report::{
        Commands, Policy, ScenarioResult, Severity, VersionedBinding, describe_result, printable,
    },
};

/// Compiles the examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

type Agent = Box<dyn Any + Send>;
type Start = Box<dyn Fn() -> BoxFuture<'static, (Agent, Settings)> + Send + Sync>;

/// Turns a suite into tests. Listing them needs no agent; the first that runs starts it.
///
/// Give the test target `harness = false` in `Cargo.toml`, and this `main`:
///
/// ```no_run
/// use a2a_tck::{Settings, Harness};
///
/// fn main() -> std::process::ExitCode {
///     Harness::new(|| async {
///         // Start the agent here, and return whatever keeps it running in place of `()`.
///         ((), Settings::new("http://127.0.0.1:9999".parse().unwrap()))
///     })
///     .run()
/// }
/// ```
pub struct Harness {
    start: Start,
    suite: Option<Arc<Suite>>,
    name: Option<String>,
    policy: Policy,
}

impl Harness {
    /// `start` runs once in each test process, on a tokio runtime that outlives the tests. It
    /// gives a value to keep until then, such as the server's handle, and how to reach the agent.
    pub fn new<F, A>(start: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = (A, Settings)> + Send + 'static,
        A: Send + 'static,
    {
        let start = move || {
            start()
                .map(|(agent, settings)| (Box::new(agent) as Agent, settings))
                .boxed()
        };
        Self {
            start: Box::new(start),
            suite: None,
            name: None,
            policy: Policy::default(),
        }
    }

    /// Runs this suite in place of the built-in one.
    #[must_use]
    pub fn suite(mut self, suite: impl Into<Arc<Suite>>) -> Self {
        self.suite = Some(suite.into());
        self
    }

    /// Starts each test's name with `name::`, to tell several agents apart.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.name = Some(format!("{name}::"));
        self
    }

    /// Fails a test on a `should` finding too.
    #[must_use]
    pub fn strict(mut self) -> Self {
        self.policy.strict = true;
        self
    }

    /// Lets known findings pass.
    #[must_use]
    pub fn baseline(mut self, baseline: Baseline) -> Self {
        self.policy.baseline = Some(baseline);
        self
    }

    /// Runs the tests that the command line selects.
    pub fn run(self) -> ExitCode {
        libtest_mimic::run(&Arguments::from_args(), self.trials()).exit_code()
    }

    /// The tests, to run beside others with `libtest_mimic`. They are named like
    /// `jsonrpc::area/scenario`, and for A2A 0.3 `jsonrpc-0.3::area/scenario`.
    pub fn trials(self) -> Vec<Trial> {
        let suite = self.suite.unwrap_or_else(|| Arc::new(Suite::builtin()));
        let prefix = self.name.unwrap_or_default();
        let shared = Arc::new(Shared {
            start: self.start,
            suite: Arc::clone(&suite),
            policy: self.policy,
            session: OnceLock::new(),
        });
        let mut trials = Vec::new();
        for scenario in suite.scenarios() {
            for on in VersionedBinding::all().filter(|on| {
                scenario.bindings.contains(&on.binding) && scenario.versions.contains(&on.version)
            }) {
                let (shared, id) = (Arc::clone(&shared), scenario.id.clone());
                let name = format!("{prefix}{}::{id}", on.to_string().replace(' ', "-"));
                trials.push(Trial::ignorable_test(name, move || shared.test(&id, on)));
            }
        }
        trials
    }
}

struct Shared {
    start: Start,
    suite: Arc<Suite>,
    policy: Policy,
    session: OnceLock<Result<Session, String>>,
}

/// The fields are dropped in this order, and the first two may need the last.
struct Session {
    run: Run,
    _agent: Mutex<Agent>,
    runtime: Runtime,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.runtime.block_on(self.run.finish());
    }
}

impl Shared {
    fn open(&self) -> Result<Session, String> {
        let runtime = Runtime::new().map_err(|error| error.to_string())?;
        let (agent, settings) = runtime.block_on(async { (self.start)().await });
        let run = runtime.block_on(Run::prepare(Arc::clone(&self.suite), settings));
        let run = run.map_err(|error| error.to_string())?;
        match run.problem() {
            Some(trouble) => Err(trouble.to_string()),
            None => Ok(Session {
                run,
                _agent: Mutex::new(agent),
                runtime,
            }),
        }
    }

    fn test(&self, id: &str, on: VersionedBinding) -> Result<Completion, Failed> {
        let Session { run, runtime, .. } = self.session.get_or_init(|| self.open()).as_ref()?;
        // A card may offer a binding at several addresses.
        let cases = run.cases.iter().filter(|case| {
            (&*case.scenario.id, case.binding, case.version) == (id, on.binding, on.version)
        });
        let mut completion = Completion::ignored_with("the card or the settings leave it out");
        for case in cases {
            let stop = CancellationToken::new();
            completion =
                self.complete(&runtime.block_on(run.run_case(case, &stop, &self.policy)))?;
        }
        Ok(completion)
    }

    fn complete(&self, result: &ScenarioResult) -> Result<Completion, Failed> {
        match (
            describe_result(result, &self.policy, &Commands::default()),
            &result.reason,
        ) {
            (Some((Severity::Fail | Severity::Error, text)), _)
                if self.policy.gates(result.protocol_version) =>
            {
                Err(text.into())
            }
            (None, Some(reason)) => Ok(Completion::ignored_with(printable(reason))),
            _ => Ok(Completion::Completed),
        }
    }
}
