//! `--dry-run`

use std::collections::BTreeMap;

use crate::{Run, report::counted};

pub(super) fn describe(run: &Run) -> String {
    let mut checks: BTreeMap<_, usize> = BTreeMap::new();
    for (_, binding) in run.cases() {
        *checks.entry(binding).or_default() += 1;
    }
    let each: Vec<_> = checks
        .iter()
        .map(|(binding, count)| format!("{count} on {binding}"))
        .collect();
    let estimate = run.message_estimate();
    format!(
        "A run would make {}: {}.\n\
         It would send at most {}, or {} if the agent follows a test convention.\n\
         Only the card was fetched.\n",
        counted(checks.values().sum(), "check"),
        each.join(", "),
        counted(estimate.ordinary, "message"),
        estimate.instrumented,
    )
}
