//! What one run recorded, and which files it covers.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Change,
    file::{Heading, Snapshot},
};
use crate::{Binding, report::Trouble};

/// The snapshots of one run.
#[derive(Debug, Default)]
pub struct Recording {
    pub(super) snapshots: Vec<Snapshot>,
    /// The scenarios whose files this run covers, with their versions.
    pub(super) scenarios: BTreeMap<String, String>,
    /// The bindings that it covers. Empty means all.
    pub(super) bindings: Vec<Binding>,
    /// The files that this run could not have made, whatever the agent does.
    pub(super) left_out: BTreeSet<String>,
    pub(super) troubles: Vec<Trouble>,
}

impl Recording {
    /// Every snapshot of one binding, for `insta::assert_snapshot!`.
    pub fn text(&self, binding: Binding) -> String {
        let own = self
            .snapshots
            .iter()
            .filter(|it| it.heading.binding == binding);
        own.map(|it| format!("=== {}\n\n{}", it.heading.scenario, it.body))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// What kept the recording from being complete. Empty if it is.
    pub(crate) fn troubles(&self) -> &[Trouble] {
        &self.troubles
    }

    pub(crate) fn interruption() -> Trouble {
        Trouble::new("the run was interrupted", "run it again")
    }

    pub(super) fn finish(mut self, is_interrupted: bool) -> Self {
        if is_interrupted {
            self.snapshots.clear();
            self.troubles = vec![Self::interruption()];
        }
        if self.snapshots.is_empty() && self.troubles.is_empty() {
            self.troubles.push(Trouble::new(
                "no chosen scenario made a call",
                "choose scenarios that this agent can take part in",
            ));
        }
        self.snapshots.sort_by_cached_key(|it| it.heading.path());
        self.troubles.sort_by(|a, b| a.message.cmp(&b.message));
        self.troubles.dedup();
        self
    }

    /// What it means that a stored file was not recorded again. Nothing, unless this run would have
    /// made one had the agent taken part.
    pub(super) fn change_if_absent(&self, stored: &Heading) -> Option<Change> {
        const OUTDATED: &str = "its scenario changed, and makes no call here now";
        let version = self.scenarios.get(&stored.scenario)?;
        let is_covered = self.troubles.is_empty()
            && (self.bindings.is_empty() || self.bindings.contains(&stored.binding))
            && !self.left_out.contains(&stored.path());
        is_covered.then(|| match *version == stored.scenario_version {
            true => Change::Gone,
            false => Change::Outdated(OUTDATED.to_owned()),
        })
    }
}
