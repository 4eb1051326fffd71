//! An agent's wire output as text that stays the same from one run to the next.
//!
//! ```
//! # use a2a_tck::{Binding, Settings, snapshot::Recorder};
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let agent = a2a_tck_fixture::Fixture::builder().start().await?;
//! let settings = Settings::new(agent.url().parse()?);
//! let text = Recorder::default().record(settings).await?.text(Binding::Rest);
//! assert!(text.contains(r#""id": "<task-1>""#));
//! # Ok::<_, Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<_, Box<dyn std::error::Error>>(())
//! ```

mod diff;
mod digest;
mod file;
mod folder;
mod placeholders;
mod recording;
mod render;
mod shape;
mod stable;

use std::{collections::BTreeSet, sync::Arc};

use serde_json_path::JsonPath;
use tokio_util::sync::CancellationToken;

pub use self::recording::Recording;
pub(crate) use self::{
    diff::Hunk,
    folder::{Change, Comparison, Folder},
};
use self::{
    file::{Heading, SHAPE_OPTION, Snapshot},
    render::Renderer,
};
use crate::{
    Run, Settings, SettingsError, Suite, Version,
    report::{Evidence, ScenarioRecord, SkipKind, Trouble, evidence},
    runner::{Session, plan::Case},
    suite::Abort,
};

/// The area of the scenarios that are recorded when none is chosen.
const DEFAULT_AREA: &str = "wire";

/// Runs scenarios and turns their exchanges into snapshots. It judges nothing.
#[derive(Debug, Clone, Default)]
pub struct Recorder {
    shape: bool,
    redactions: Vec<JsonPath>,
}

/// Why [`Recorder::record`] gave no recording.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    /// The settings cannot work.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// An exchange did not complete.
    #[error(transparent)]
    Incomplete(Trouble),
}

impl Recorder {
    /// Keeps structure and protocol values, drops content, and folds what repeats.
    pub fn shape(self, shape: bool) -> Self {
        Self { shape, ..self }
    }

    /// Masks what a JSONPath selects in a request, a reply or an event.
    pub fn redact(mut self, path: &str) -> Result<Self, SettingsError> {
        self.redactions.push(JsonPath::parse(path).map_err(|error| {
            SettingsError(format!(
                "`{path}` is no JSONPath: {error}\n  fix: write it like `$..metadata.traceId`"
            ))
        })?);
        Ok(self)
    }

    /// Records the default set, or the built-in scenarios that `settings.only` names. It records
    /// A2A 1.0 unless `settings.protocols` names the versions.
    pub async fn record(&self, mut settings: Settings) -> Result<Recording, RecordError> {
        if settings.protocols.is_empty() {
            settings.protocols.push(Version::V1_0);
        }
        let mut suite = Suite::builtin();
        Self::set_up(&mut suite, &mut settings)?;
        let run = Run::prepare(Arc::new(suite), settings).await?;
        let recording = self
            .record_run(&run, &CancellationToken::new(), || ())
            .await;
        match recording.troubles.first() {
            Some(trouble) => Err(RecordError::Incomplete(trouble.clone())),
            None => Ok(recording),
        }
    }

    /// Readies a suite and settings for [`Recorder::record_run`]: adds the default set, and
    /// chooses it unless `settings.only` chooses something.
    pub(crate) fn set_up(suite: &mut Suite, settings: &mut Settings) -> Result<(), SettingsError> {
        suite
            .add_yaml("the default snapshots", include_str!("default.yaml"))
            .map_err(|error| SettingsError(error.to_string()))?;
        if settings.only.is_empty() {
            settings.only.push(DEFAULT_AREA.to_owned());
        }
        // A shared task would make a file depend on which scenario got to it first.
        settings.share_tasks = false;
        Ok(())
    }

    /// Records each case of a run, and calls `on_case` as it ends.
    pub(crate) async fn record_run(
        &self,
        run: &Run,
        stop: &CancellationToken,
        on_case: impl Fn(),
    ) -> Recording {
        let mut recording = Recording {
            troubles: Vec::from_iter(run.problem()),
            exchanges: run.discovery(),
            ..Recording::default()
        };
        let Ok(session) = &run.session else {
            return recording;
        };
        recording.bindings.clone_from(&session.settings().bindings);
        let scenarios = session.suite.scenarios().iter();
        let chosen = scenarios.filter(|it| run.selection.runs(it, &session.suite));
        for scenario in chosen {
            let versions = Version::ALL
                .iter()
                .filter(|&&it| session.settings().tests_version(it));
            recording.scenarios.extend(versions.filter_map(|&version| {
                let scenario = scenario.in_version(version, &session.suite)?;
                Some((
                    (scenario.id.clone(), version),
                    digest::of(&scenario, session),
                ))
            }));
        }
        run.run_cases(&run.cases, stop, |index, record, _| {
            on_case();
            self.add_case(run, session, &run.cases[index], &record, &mut recording);
        })
        .await;
        run.finish().await;
        recording.finish(stop.is_cancelled())
    }

    fn add_case(
        &self,
        run: &Run,
        session: &Session,
        case: &Case,
        record: &ScenarioRecord,
        recording: &mut Recording,
    ) {
        if session.settings().trace {
            let exchanges = record
                .transcript
                .entries()
                .map(|(_, exchange, _)| Evidence {
                    note: Some(format!("for {}", case.scenario.id)),
                    ..evidence::of(exchange, &record.transcript, &run.secrets)
                });
            recording.exchanges.extend(exchanges);
        }
        if let Some(Abort::Error(trouble)) = &record.abort {
            let Trouble { message, fix } = run.shown_trouble(trouble);
            let trouble = Trouble::new(format!("{}: {message}", case.binding), fix);
            return recording.troubles.push(trouble);
        }
        let heading = Heading::of(case, session, self.options());
        let body = Renderer::new(self, session, &run.secrets, &record.transcript).text();
        if is_left_out(record, session.settings(), body.is_empty()) {
            recording.left_out.insert(heading.path());
        } else if !body.is_empty() {
            recording.snapshots.push(Snapshot { heading, body });
        }
    }

    /// The options that shape the text, as they are written on the command line.
    fn options(&self) -> Vec<String> {
        let redactions = self.redactions.iter().map(|it| format!("--redact {it}"));
        let shape = self.shape.then(|| SHAPE_OPTION.to_owned());
        Vec::from_iter(redactions.chain(shape).collect::<BTreeSet<_>>())
    }
}

/// Whether the run's own settings stopped a scenario, such as one that needs a second caller. That
/// says nothing of the agent.
fn is_left_out(record: &ScenarioRecord, settings: &Settings, made_no_call: bool) -> bool {
    match &record.abort {
        Some(Abort::Skip {
            kind: SkipKind::NotExercised,
            needs_mapping,
            ..
        }) => settings.read_only || (made_no_call && needs_mapping.is_none()),
        _ => false,
    }
}
