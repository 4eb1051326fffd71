//! The snapshots on disk, compared with a recording or replaced by it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    diff::{self, Hunk},
    file::{EXTENSION, Heading, Snapshot},
    recording::Recording,
};
use crate::{
    Version,
    files::{self, FileError},
};

const OLD_FORMAT: &str = "an earlier release recorded it, whose --shape kept other things";

/// A folder of snapshots. Files of other kinds in it are never touched.
#[derive(Debug)]
pub(crate) struct Folder {
    root: PathBuf,
    /// By the path that their heading gives them.
    stored: BTreeMap<String, (PathBuf, Snapshot)>,
}

/// How one file compares with a recording.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Change {
    /// The agent sends what the file holds.
    Same,
    /// The agent sends something else.
    Changed(Vec<Hunk>),
    /// The agent no longer takes part in the file's scenario on its binding.
    Gone,
    /// There is no file to compare with.
    Unrecorded,
    /// The file was recorded in another way, so a difference says nothing of the agent.
    Outdated(String),
}

/// One file, and how it compares with a recording.
#[derive(Debug, Clone)]
pub(crate) struct Comparison {
    /// The file.
    pub path: PathBuf,
    /// How it compares.
    pub change: Change,
}

impl Folder {
    /// Reads every snapshot under a folder, which need not exist yet.
    pub(crate) fn open(root: &Path) -> Result<Self, FileError> {
        let mut paths = Vec::new();
        match find(root, &mut paths) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                let complaint = format!("cannot read it as a folder: {}", error.kind());
                return Err(FileError::new(root, complaint));
            }
            _ => {}
        }
        let mut stored = BTreeMap::new();
        for path in paths {
            let snapshot = Snapshot::read(&path)?;
            let place = path.strip_prefix(root).unwrap_or(&path);
            let name = snapshot.heading.path();
            // One that lies elsewhere is a copy, or belongs to a folder inside this one.
            if Path::new(&place.to_string_lossy().to_lowercase()) == Path::new(&name) {
                stored.insert(name, (path, snapshot));
            }
        }
        Ok(Self {
            root: root.to_owned(),
            stored,
        })
    }

    /// The protocol versions that it holds snapshots of.
    pub(crate) fn versions(&self) -> BTreeSet<Version> {
        let snapshots = self.stored.values();
        snapshots
            .map(|(_, snapshot)| snapshot.heading.version)
            .collect()
    }

    /// Compares, and writes nothing. Files that the recording says nothing of are left out.
    pub(crate) fn compare(&self, recording: &Recording) -> Vec<Comparison> {
        let pairs = self.pairs(recording).into_iter();
        pairs.map(|(comparison, _)| comparison).collect()
    }

    /// Makes the files match a recording, and says how they compared before. An incomplete
    /// recording changes nothing, and gives `None`.
    pub(crate) fn update(
        self,
        recording: &Recording,
    ) -> Result<Option<Vec<Comparison>>, FileError> {
        if !recording.troubles.is_empty() {
            return Ok(None);
        }
        let mut comparisons = Vec::new();
        for (comparison, fresh) in self.pairs(recording) {
            let path = &comparison.path;
            let is_stored = |it: &Snapshot| {
                let stored = self.stored.get(&it.heading.path());
                stored.is_some_and(|(_, old)| old.heading == it.heading && old.body == it.body)
            };
            match fresh {
                Some(fresh) if is_stored(fresh) => {}
                Some(fresh) => files::write_atomically(path, &fresh.to_string())?,
                None => fs::remove_file(path).map_err(|error| {
                    FileError::new(path, format_args!("cannot delete it: {}", error.kind()))
                })?,
            }
            comparisons.push(comparison);
        }
        Ok(Some(comparisons))
    }

    fn pairs<'r>(&self, recording: &'r Recording) -> Vec<(Comparison, Option<&'r Snapshot>)> {
        let mut pairs = BTreeMap::new();
        for (name, (path, stored)) in &self.stored {
            let change = change_if_absent(&stored.heading, recording);
            pairs.extend(change.map(|it| (name.clone(), (path.clone(), it, None))));
        }
        for fresh in &recording.snapshots {
            let name = fresh.heading.path();
            let (path, change) = match self.stored.get(&name) {
                Some((path, stored)) => (path.clone(), change(stored, fresh)),
                None => (self.root.join(&name), Change::Unrecorded),
            };
            pairs.insert(name, (path, change, Some(fresh)));
        }
        let pairs = pairs.into_values();
        pairs
            .map(|(path, change, fresh)| (Comparison { path, change }, fresh))
            .collect()
    }
}

/// What it means that a stored file was not recorded again. Nothing, unless this run would have
/// recorded it had the agent taken part.
fn change_if_absent(stored: &Heading, recording: &Recording) -> Option<Change> {
    let digest = recording
        .scenarios
        .get(&(stored.scenario.clone(), stored.version))?;
    let is_covered = recording.troubles.is_empty()
        && (recording.bindings.is_empty() || recording.bindings.contains(&stored.binding))
        && !recording.left_out.contains(&stored.path());
    if !is_covered {
        None
    } else if stored.has_old_format() {
        Some(Change::Outdated(OLD_FORMAT.to_owned()))
    } else if *digest == stored.scenario_version {
        Some(Change::Gone)
    } else {
        Some(Change::Outdated(
            "its scenario changed, and makes no call here now".to_owned(),
        ))
    }
}

fn change(stored: &Snapshot, fresh: &Snapshot) -> Change {
    if stored.heading.has_old_format() {
        return Change::Outdated(OLD_FORMAT.to_owned());
    }
    if stored.body == fresh.body {
        return Change::Same;
    }
    if let Some(why) = stored.heading.mismatch(&fresh.heading) {
        return Change::Outdated(why);
    }
    Change::Changed(diff::hunks(&stored.body, &fresh.body))
}

fn find(folder: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            find(&path, paths)?;
        } else if path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION))
        {
            paths.push(path);
        }
    }
    Ok(())
}
