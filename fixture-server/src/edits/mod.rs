//! Quirks, faults and trouble: edits that wrap the correct service.
//!
//! At each [stage](edit::Stage) of a call, what is known stands in one JSON object, the
//! [context]. An [`Edit`] selects contexts, changes them, and may disrupt the call. Since the
//! changes are made to the JSON form, they reach gRPC too, wherever protobuf can express them.

mod catalog;
mod change;
mod context;
mod deliveries;
mod edit;
mod effects;
mod frames;
mod sequence;
mod sse;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use a2a_tck_schemas::yaml::Spanned;
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;

pub use self::catalog::{Entry, faults, quirks};
use self::edit::Edit;
pub(crate) use self::{
    catalog::Overrides,
    context::{EditContext, body_from_json, body_to_json, headers_from_json, headers_to_json},
    deliveries::Deliveries,
    edit::Stage,
    effects::{Disruption, Effects},
    frames::edit_frames,
    sequence::{Held, Position},
};
use crate::{Error, id::Id, limits, recent::Recent, script::Trouble};

/// The edits that are in force on one agent.
pub(crate) struct ActiveEdits {
    /// Those of the quirks and the faults.
    permanent: Vec<Arc<Edit>>,
    scripted: Mutex<Vec<Arc<Edit>>>,
    /// The permanent edits, then the script's trouble, then trouble added since.
    in_force: RwLock<Edits>,
    /// How often each operation has been called on each task.
    visits: Mutex<Recent<Id, u64>>,
    /// How many calls have come, and when the latest did.
    calls: Mutex<(u64, VecDeque<Instant>)>,
}

/// A list of edits, each with its counter.
#[derive(Clone, Default)]
pub(crate) struct Edits(Arc<[Arc<CountedEdit>]>);

struct CountedEdit {
    edit: Arc<Edit>,
    /// How many contexts the edit has selected, for `nth` and `times`.
    selected: AtomicU64,
    /// Whether the edit of a quirk or fault has changed a call.
    has_fired: AtomicBool,
}

impl CountedEdit {
    fn apply(&self, stage: Stage, context: &mut EditContext, effects: &mut Effects) {
        let edit = &self.edit;
        if !edit.selects(stage, context)
            || !edit.hits(self.selected.fetch_add(1, Ordering::Relaxed) + 1)
        {
            return;
        }
        let outputs = |context: &EditContext| {
            Vec::from_iter(stage.outputs().iter().map(|key| context[key].clone()))
        };
        let is_watched = edit.owner.is_some() && !self.has_fired.load(Ordering::Relaxed);
        let before = is_watched.then(|| outputs(context));
        effects.apply(edit, context);
        if before.is_some_and(|before| edit.has_effects() || before != outputs(context)) {
            self.has_fired.store(true, Ordering::Relaxed);
        }
    }
}

impl ActiveEdits {
    pub(crate) fn new(permanent: Vec<Arc<Edit>>, trouble: &[Spanned<Trouble>]) -> Self {
        let edits = Self {
            permanent,
            scripted: Mutex::new(compile(trouble)),
            in_force: RwLock::default(),
            visits: Mutex::new(Recent::new(limits::TASKS)),
            calls: Mutex::default(),
        };
        edits.reset();
        edits
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.in_force.read().0.is_empty()
    }

    pub(crate) fn add(&self, trouble: &[Spanned<Trouble>]) -> Result<(), Error> {
        let mut in_force = self.in_force.write();
        if in_force.0.len() + trouble.len() > self.permanent.len() + limits::TROUBLE {
            let most = limits::TROUBLE;
            return Err(Error::Setting(format!(
                "an agent takes at most {most} pieces of trouble; clear it first"
            )));
        }
        in_force.0 = in_force
            .0
            .iter()
            .cloned()
            .chain(with_counters(&compile(trouble)))
            .collect();
        Ok(())
    }

    pub(crate) fn clear(&self) {
        let mut in_force = self.in_force.write();
        in_force.0 = in_force.0[..self.permanent.len()].into();
    }

    /// Takes the trouble of another script, and drops what was added.
    pub(crate) fn reload(&self, trouble: &[Spanned<Trouble>]) {
        *self.scripted.lock() = compile(trouble);
        self.reset();
    }

    pub(crate) fn reset(&self) {
        self.in_force.write().0 = with_counters(&self.permanent)
            .chain(with_counters(&self.scripted.lock()))
            .collect();
        *self.visits.lock() = Recent::new(limits::TASKS);
    }

    /// The names of the quirks and faults whose edits have changed a call.
    pub(crate) fn fired(&self) -> BTreeSet<String> {
        let edits = self.current();
        let fired = edits
            .0
            .iter()
            .filter(|counted| counted.has_fired.load(Ordering::Relaxed));
        fired
            .filter_map(|counted| counted.edit.owner.clone())
            .collect()
    }

    /// Counts a call. Returns how many that makes in all, and in the last 50 ms.
    pub(crate) fn count_call(&self) -> (u64, usize) {
        let (total, recent) = &mut *self.calls.lock();
        *total += 1;
        recent.push_back(Instant::now());
        while recent
            .pop_front_if(|came| came.elapsed() > Duration::from_millis(50))
            .is_some()
        {}
        (*total, recent.len())
    }

    /// Counts a call of an operation on a task or one of its configs, and returns how many that makes.
    pub(crate) fn count_visit(&self, operation: &str, task_id: &str, own_id: &str) -> u64 {
        let key = [operation, task_id, own_id].map(str::as_bytes);
        self.visits.lock().count(Id::hash(&key))
    }

    /// The edits that are in force now.
    pub(crate) fn current(&self) -> Edits {
        self.in_force.read().clone()
    }
}

fn with_counters(edits: &[Arc<Edit>]) -> impl Iterator<Item = Arc<CountedEdit>> {
    edits.iter().map(|edit| {
        Arc::new(CountedEdit {
            edit: edit.clone(),
            selected: AtomicU64::new(0),
            has_fired: AtomicBool::new(false),
        })
    })
}

fn compile(trouble: &[Spanned<Trouble>]) -> Vec<Arc<Edit>> {
    let edits = trouble
        .iter()
        .map(|it| Edit::deserialize(it.value.edit()).map(Arc::new));
    edits
        .map(|edit| edit.expect("trouble writes a valid edit"))
        .collect()
}

impl Edits {
    pub(crate) fn cover(&self, stage: Stage) -> bool {
        self.0.iter().any(|it| it.edit.on.contains(&stage))
    }

    /// Applies, in order, each edit that selects the context as the earlier ones have left it.
    pub(crate) fn apply(&self, stage: Stage, context: &mut EditContext) -> Effects {
        let mut effects = Effects::default();
        for counted in self.0.iter() {
            effects.change_inserted(&counted.edit, stage, context);
            counted.apply(stage, context, &mut effects);
        }
        effects
    }
}
