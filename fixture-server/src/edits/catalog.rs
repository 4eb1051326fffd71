//! The named quirks and faults, which are the YAML files under `quirks/` and `faults/`.

use std::sync::{Arc, LazyLock};

use a2a_tck_schemas::{Binding, Version, yaml::Source};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::edit::Edit;
use crate::{Error, script::Script};

static QUIRKS: LazyLock<Vec<Entry>> =
    LazyLock::new(|| read(&include_dir!("$CARGO_MANIFEST_DIR/quirks")));
static FAULTS: LazyLock<Vec<Entry>> =
    LazyLock::new(|| read(&include_dir!("$CARGO_MANIFEST_DIR/faults")));

/// A quirk or a fault.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// What `--quirk` or `--fault` takes.
    pub name: String,
    /// What the agent does differently.
    pub description: String,
    /// The ids of the rules that it breaks.
    #[serde(default)]
    pub rules: Vec<String>,
    /// The quirks that it turns on too, because it cannot be seen without them.
    #[serde(default)]
    pub needs: Vec<String>,
    /// The bindings on which it shows. Empty means all.
    #[serde(default)]
    pub bindings: Vec<Binding>,
    /// The protocol versions on which it shows. Empty means all.
    #[serde(default)]
    pub versions: Vec<Version>,
    /// A piece of script to lay over each agent's own.
    #[serde(default, skip_serializing)]
    setup: Option<Script>,
    #[serde(default, skip_serializing)]
    edits: Vec<Arc<Edit>>,
}

/// The legal but unusual ways in which the fixture can behave, by name.
pub fn quirks() -> &'static [Entry] {
    &QUIRKS
}

/// The ways in which the fixture can break the specification, by name.
pub fn faults() -> &'static [Entry] {
    &FAULTS
}

fn read(folder: &Dir) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for file in folder.files() {
        let source = Source {
            name: &file.path().to_string_lossy(),
            text: &String::from_utf8_lossy(file.contents()),
        };
        let lists = source
            .documents::<Vec<Entry>>()
            .unwrap_or_else(|mistake| panic!("{mistake}"));
        entries.extend(lists.into_iter().flatten());
    }
    for entry in &mut entries {
        if entry.versions == [Version::V0_3] && entry.bindings.is_empty() {
            entry.bindings.push(Binding::JsonRpc);
        }
        for edit in entry.edits.iter_mut().filter_map(Arc::get_mut) {
            edit.owner = Some(entry.name.clone());
            edit.restrict(&entry.bindings, &entry.versions);
        }
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    entries
}

/// What some quirks and faults add up to.
#[derive(Clone, Default)]
pub(crate) struct Overrides {
    pub layers: Vec<Script>,
    pub edits: Vec<Arc<Edit>>,
}

impl Overrides {
    /// The catalog is read only if a name is given.
    pub(crate) fn named(quirk_names: &[String], fault_names: &[String]) -> Result<Self, Error> {
        let mut chosen = Vec::new();
        for name in quirk_names {
            choose(find("quirk", quirks(), name)?, &mut chosen)?;
        }
        for name in fault_names {
            choose(find("fault", faults(), name)?, &mut chosen)?;
        }
        Ok(Self {
            layers: chosen.iter().filter_map(|it| it.setup.clone()).collect(),
            edits: chosen
                .iter()
                .flat_map(|it| it.edits.iter().cloned())
                .collect(),
        })
    }

    pub(crate) fn and(mut self, more: Self) -> Self {
        let is_new = |edit: &Arc<Edit>| !self.edits.iter().any(|it| Arc::ptr_eq(it, edit));
        let edits: Vec<_> = more.edits.into_iter().filter(is_new).collect();
        self.edits.extend(edits);
        self.layers.extend(more.layers);
        self
    }
}

fn find(
    kind: &'static str,
    entries: &'static [Entry],
    name: &str,
) -> Result<&'static Entry, Error> {
    let found = entries.iter().find(|it| it.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| Error::unknown(kind, name, entries.iter().map(|it| it.name.as_str())))
}

fn choose(entry: &'static Entry, chosen: &mut Vec<&'static Entry>) -> Result<(), Error> {
    for name in &entry.needs {
        choose(find("quirk", quirks(), name)?, chosen)?;
    }
    if !chosen.iter().any(|it| std::ptr::eq(*it, entry)) {
        chosen.push(entry);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_whole_and_has_its_own_name() {
        for entries in [quirks(), faults()] {
            for pair in entries.windows(2) {
                assert_ne!(pair[0].name, pair[1].name);
            }
            for entry in entries {
                let acts =
                    entry.setup.is_some() || !entry.edits.is_empty() || !entry.needs.is_empty();
                assert!(acts, "{} does nothing", entry.name);
                assert!(
                    entry.edits.iter().all(|it| !it.on.is_empty()),
                    "{} lacks `on`",
                    entry.name
                );
                choose(entry, &mut Vec::new()).unwrap();
            }
        }
    }
}
