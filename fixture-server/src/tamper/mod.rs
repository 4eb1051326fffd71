//! Quirks, faults and trouble: edits that wrap the correct core.
//!
//! At each [stage](edit::Stage) of a call, what is known stands in one JSON object, the
//! [scene]. An [`Edit`] selects scenes, changes them, and may disturb the flow. Since the
//! changes are made to the JSON form, they reach gRPC too, wherever protobuf can express them.

mod catalog;
mod change;
mod deliveries;
mod edit;
mod effects;
mod exchange;
mod flow;
mod forged;
mod scene;
mod sequence;
mod sse;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use a2a_tck_schemas::yaml::Spanned;
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;

pub use self::catalog::{Entry, faults, quirks};
pub(crate) use self::{catalog::Deviations, deliveries::Deliveries, exchange::respond};
use self::{
    edit::{Edit, Stage},
    effects::Effects,
    scene::Scene,
};
use crate::{Error, id::Id, limits, recent::Recent, script::Trouble};

/// The edits that are in force on one agent.
pub(crate) struct Tamper {
    /// Those of the quirks and the faults.
    standing: Vec<Arc<Edit>>,
    scripted: Mutex<Vec<Arc<Edit>>>,
    /// The standing edits, then the script's trouble, then trouble added since.
    armed: RwLock<Edits>,
    /// How often each operation has been called on each task.
    visits: Mutex<Recent<Id, u64>>,
}

#[derive(Clone, Default)]
struct Edits(Arc<[Arc<Armed>]>);

struct Armed {
    edit: Arc<Edit>,
    /// How many scenes the edit has selected, for `nth` and `times`.
    selected: AtomicU64,
}

impl Tamper {
    pub(crate) fn new(standing: Vec<Arc<Edit>>, trouble: &[Spanned<Trouble>]) -> Self {
        let tamper = Self {
            standing,
            scripted: Mutex::new(compile(trouble)),
            armed: RwLock::default(),
            visits: Mutex::new(Recent::new(limits::TASKS)),
        };
        tamper.reset();
        tamper
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.armed.read().0.is_empty()
    }

    pub(crate) fn add(&self, trouble: &[Spanned<Trouble>]) -> Result<(), Error> {
        let mut armed = self.armed.write();
        if armed.0.len() + trouble.len() > self.standing.len() + limits::TROUBLE {
            let most = limits::TROUBLE;
            return Err(Error::Setting(format!(
                "an agent takes at most {most} pieces of trouble; clear it first"
            )));
        }
        armed.0 = armed
            .0
            .iter()
            .cloned()
            .chain(arm(&compile(trouble)))
            .collect();
        Ok(())
    }

    pub(crate) fn clear(&self) {
        let mut armed = self.armed.write();
        armed.0 = armed.0[..self.standing.len()].into();
    }

    /// Takes the trouble of another script, and drops what was added.
    pub(crate) fn reload(&self, trouble: &[Spanned<Trouble>]) {
        *self.scripted.lock() = compile(trouble);
        self.reset();
    }

    pub(crate) fn reset(&self) {
        self.armed.write().0 = arm(&self.standing)
            .chain(arm(&self.scripted.lock()))
            .collect();
        *self.visits.lock() = Recent::new(limits::TASKS);
    }

    fn edits(&self) -> Edits {
        self.armed.read().clone()
    }
}

fn arm(edits: &[Arc<Edit>]) -> impl Iterator<Item = Arc<Armed>> {
    edits.iter().map(|edit| {
        Arc::new(Armed {
            edit: edit.clone(),
            selected: AtomicU64::new(0),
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
    fn cover(&self, stage: Stage) -> bool {
        self.0.iter().any(|it| it.edit.on.contains(&stage))
    }

    /// Applies, in order, each edit that selects the scene as the earlier ones have left it.
    fn play(&self, stage: Stage, scene: &mut Scene) -> Effects {
        let mut effects = Effects::default();
        for Armed { edit, selected } in self.0.iter().map(Arc::as_ref) {
            effects.change_inserted(edit, stage, scene);
            if edit.selects(stage, scene) && edit.hits(selected.fetch_add(1, Ordering::Relaxed) + 1)
            {
                effects.apply(edit, scene);
            }
        }
        effects
    }
}
