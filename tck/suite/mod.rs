//! The rules, the scenarios and the behaviours, loaded from YAML and checked.

mod abort;
mod assertion;
mod behaviour;
pub(crate) mod compare;
mod condition;
mod document;
mod expectation;
mod rule;
mod scenario;
mod selection;
mod share;
mod step;
mod syntax;
pub(crate) mod template;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, HashSet},
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use a2a_tck_schemas::{
    Version,
    yaml::{Mistake, Source},
};
use include_dir::{Dir, include_dir};
use serde::de::DeserializeOwned;

pub(crate) use self::{
    abort::Abort,
    assertion::Facts,
    behaviour::{Behaviour, DEFAULT_BEHAVIOUR, Pace},
    condition::Condition,
    expectation::{Assertion, ErrorName, Expectation, HttpFact, Selector, Test},
    rule::Unobservable,
    selection::{Pattern, Selection},
    share::SharedCall,
    step::{Action, Call, GIVEN_NAME, Raw, Sending, Step, Until, Vary},
};
pub use self::{
    abort::SkipKind,
    rule::{Level, Rule},
    scenario::Scenario,
};
use self::{
    document::{Document, WatchingCheck},
    step::Checker,
};
use crate::files::{FileError, read_text};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
const BEHAVIOURS: &str = "behaviours.yaml";
const AGENT_CHECKS: &str = "agent-checks.yaml";
const CLIENT_CHECKS: &str = "client-checks.yaml";

/// Why scenario files could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    /// A file or folder could not be read.
    #[error(transparent)]
    Read(#[from] FileError),
    /// The path holds nothing to load.
    #[error("{} holds no scenario and no rule; files end in .yaml or .yml", .0.display())]
    Empty(PathBuf),
    /// A file has a mistake.
    #[error(transparent)]
    Mistake(#[from] Mistake),
}

/// Rules, and the scenarios that check them.
#[derive(Debug, Clone)]
pub struct Suite {
    pub(crate) rules: BTreeMap<String, Rule>,
    unobservable: Vec<Unobservable>,
    pub(crate) scenarios: Vec<Arc<Scenario>>,
    behaviours: Vec<Behaviour>,
}

impl Suite {
    /// The suite that is built into the kit.
    pub fn builtin() -> Self {
        Self::load_builtin().unwrap_or_else(|mistake| panic!("{mistake}"))
    }

    /// The rules for clients, and the checks that report them.
    pub(crate) fn for_clients() -> Self {
        let mut suite = Self::watching(&[CLIENT_CHECKS]);
        let is_covered = |id: &String| suite.scenarios.iter().any(|it| it.rules.contains(id));
        suite.rules.retain(|id, _| is_covered(id));
        suite
    }

    /// The rules for both sides, and the checks that report them on watched traffic.
    pub(crate) fn for_proxy() -> Self {
        Self::watching(&[CLIENT_CHECKS, AGENT_CHECKS])
    }

    fn watching(files: &[&str]) -> Self {
        let mut suite = Self::builtin();
        let checks = files
            .iter()
            .flat_map(|it| built_in_list::<WatchingCheck>(it));
        suite.scenarios = checks
            .map(|check| Arc::new(check.with_rules_of(&suite)))
            .collect();
        suite
    }

    fn load_builtin() -> Result<Self, Mistake> {
        let mut suite = Self {
            rules: BTreeMap::new(),
            unobservable: Vec::new(),
            scenarios: Vec::new(),
            behaviours: built_in_list(BEHAVIOURS),
        };
        let files: Vec<_> = BUILT_IN.dirs().flat_map(Dir::files).map(source).collect();
        suite.add(&files)?;
        Ok(suite)
    }

    /// Adds the rules and scenarios of a file, or of every YAML file under a folder.
    pub fn add_path(&mut self, path: &Path) -> Result<(), SuiteError> {
        let mut files = Vec::new();
        read_tree(path, &mut files)?;
        let sources: Vec<_> = files
            .iter()
            .map(|(name, text)| Source { name, text })
            .collect();
        let size = |suite: &Self| suite.rules.len() + suite.scenarios.len();
        let before = size(self);
        self.add(&sources)?;
        if size(self) == before {
            return Err(SuiteError::Empty(path.to_owned()));
        }
        Ok(())
    }

    /// Adds the rules and scenarios of a YAML text. `name` stands for it in messages.
    pub fn add_yaml(&mut self, name: &str, text: &str) -> Result<(), SuiteError> {
        Ok(self.add(&[Source { name, text }])?)
    }

    /// Reads one scenario that cites this suite's rules, and does not add it.
    pub(crate) fn read_scenario(&self, source: &Source) -> Result<Option<Scenario>, Mistake> {
        let checker = Checker::new(source, &self.rules, &self.behaviours);
        let document = Document::parse_all(source)?.pop();
        document.map_or(Ok(None), |it| {
            it.into_scenario(checker, &mut HashSet::new())
        })
    }

    /// Rules come first, so that a scenario may cite one from any of the files.
    fn add(&mut self, sources: &[Source]) -> Result<(), Mistake> {
        let mut documents = Vec::new();
        for source in sources {
            for mut document in Document::parse_all(source)? {
                self.add_rules(source, &mut document)?;
                documents.push((source, document));
            }
        }
        let mut ids: HashSet<String> = self.scenarios.iter().map(|it| it.id.clone()).collect();
        for (source, document) in documents {
            let checker = Checker::new(source, &self.rules, &self.behaviours);
            let Some(scenario) = document.into_scenario(checker, &mut ids)? else {
                continue;
            };
            self.check_versions(&scenario, source)?;
            for id in &scenario.rules {
                let rule = self.rules.get_mut(id).expect("the checker found it");
                rule.scenarios.push(scenario.id.clone());
            }
            self.scenarios.push(Arc::new(scenario));
        }
        self.scenarios.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(())
    }

    /// A step that expects only rules that its version lacks could never fail there.
    fn check_versions(&self, scenario: &Scenario, source: &Source) -> Result<(), Mistake> {
        for step in scenario.all_steps() {
            let runs_on =
                |version: &&Version| step.versions.is_empty() || step.versions.contains(version);
            for version in scenario.versions.iter().filter(runs_on) {
                let is_lacking =
                    |it: &Expectation| !self.rules[&*it.rule].versions.contains(version);
                if let Some(first) = step.expectations.first()
                    && step.expectations.iter().all(is_lacking)
                {
                    let problem = format!("A2A {version} has no rule `{}`", *first.rule);
                    let fix = "cite another rule, or give the step or the scenario `versions`";
                    return Err(source.mistake(first.rule.at, problem, fix));
                }
            }
        }
        Ok(())
    }

    fn add_rules(&mut self, source: &Source, document: &mut Document) -> Result<(), Mistake> {
        self.unobservable.append(&mut document.unobservable);
        for entry in document.rules.drain(..) {
            let at = entry.id.at;
            if let Some(twin) = self.rules.insert(entry.id.to_string(), entry.into()) {
                let problem = format!("the rule `{}` is already defined", twin.id);
                return Err(source.mistake(at, problem, "give this one another id"));
            }
        }
        Ok(())
    }

    /// Every rule, by id.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.values()
    }

    /// The rule with this id.
    pub fn rule(&self, id: &str) -> Option<&Rule> {
        self.rules.get(id)
    }

    /// The requirements that no check can see, each with the reason.
    pub(crate) fn unobservable(&self) -> &[Unobservable] {
        &self.unobservable
    }

    /// Every scenario, by id.
    pub fn scenarios(&self) -> &[Arc<Scenario>] {
        &self.scenarios
    }

    /// The situations that a scenario can ask for.
    pub(crate) fn behaviours(&self) -> &[Behaviour] {
        &self.behaviours
    }

    pub(crate) fn behaviour(&self, name: &str) -> &Behaviour {
        let found = self.behaviours.iter().find(|it| it.name == name);
        found.expect("behaviour names are checked at load")
    }

    /// The JSON Schema of a scenario file, for editors.
    pub(crate) fn file_schema() -> serde_json::Value {
        schemars::schema_for!(Document).into()
    }
}

fn source(file: &'static include_dir::File) -> Source<'static> {
    Source {
        name: file.path().to_str().unwrap_or_default(),
        text: file.contents_utf8().unwrap_or_default(),
    }
}

fn built_in_list<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let file = BUILT_IN.get_file(name).expect("it is built in");
    let documents = source(file).documents::<Vec<T>>();
    let documents = documents.unwrap_or_else(|mistake| panic!("{mistake}"));
    documents.into_iter().flatten().collect()
}

fn read_tree(path: &Path, files: &mut Vec<(String, String)>) -> Result<(), SuiteError> {
    if !path.is_dir() {
        files.push((path.display().to_string(), read_text(path)?));
        return Ok(());
    }
    let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries =
        entries.map_err(|cause| FileError::new(path, format_args!("cannot read it: {cause}")))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        // A link to a folder is not followed, since it may lead in a circle.
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        if !name.starts_with('.') && (is_folder || is_yaml) {
            read_tree(&entry.path(), files)?;
        }
    }
    Ok(())
}
