//! What one run recorded, and which files it covers.

use std::collections::{BTreeMap, BTreeSet};

use super::file::Snapshot;
use crate::{
    Binding, Version,
    report::{Evidence, Trouble},
};

/// The snapshots of one run.
#[derive(Debug, Default)]
pub struct Recording {
    pub(super) snapshots: Vec<Snapshot>,
    /// The scenarios whose files this run covers, in each protocol version, with their digests.
    pub(super) scenarios: BTreeMap<(String, Version), String>,
    /// The bindings that it covers. Empty means all.
    pub(super) bindings: Vec<Binding>,
    /// The files that this run could not have made, whatever the agent does.
    pub(super) left_out: BTreeSet<String>,
    pub(super) troubles: Vec<Trouble>,
    /// With a trace, every exchange.
    pub(crate) exchanges: Vec<Evidence>,
}

impl Recording {
    /// Every snapshot of one binding, for `insta::assert_snapshot!`. Those of A2A 0.3 say so.
    pub fn text(&self, binding: Binding) -> String {
        let own = self
            .snapshots
            .iter()
            .filter(|it| it.heading.binding == binding);
        let text = |Snapshot { heading, body }: &Snapshot| match heading.version {
            Version::V1_0 => format!("=== {}\n\n{body}", heading.scenario),
            other => format!("=== {} in A2A {other}\n\n{body}", heading.scenario),
        };
        own.map(text).collect::<Vec<_>>().join("\n")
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
}
