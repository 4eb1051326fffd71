//! What streams and webhooks share: counting events, and dropping, repeating or holding them back.

use a2a_tck_schemas::model::TaskState;
use serde_json::Value;

use super::{context::EditContext, edit::Hold, effects::Effects};

/// How far a sequence has come.
#[derive(Default)]
pub(crate) struct Position {
    index: u64,
}

impl Position {
    /// Puts the next event into the context, and says whether it ends the task.
    pub(crate) fn enter(&mut self, context: &mut EditContext, event: Value) -> bool {
        let mut states = ["/statusUpdate/status/state", "/task/status/state"].into_iter();
        let state = states.find_map(|it| TaskState::from_str_name(event.pointer(it)?.as_str()?));
        let is_final = state.is_some_and(TaskState::is_terminal) || event.get("message").is_some();
        self.index += 1;
        if self.index == 1 {
            context["first"] = event.clone();
        }
        context["index"] = self.index.into();
        context["final"] = is_final.into();
        context["body"] = event;
        is_final
    }
}

/// The events that are held back.
pub(crate) struct Held<T>(Vec<(Hold, T)>);

impl<T: Clone> Held<T> {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    /// What goes out when `item` arrives. `make` turns inserted JSON into an item.
    pub(crate) fn pass(
        &mut self,
        effects: &Effects,
        item: T,
        is_final: bool,
        make: impl Fn(&Value) -> T,
    ) -> Vec<T> {
        let copies = if effects.drop {
            0
        } else {
            effects.repeat.unwrap_or(1)
        };
        let group = (effects.before.iter().map(&make))
            .chain(std::iter::repeat_n(item, copies))
            .chain(effects.after.iter().map(&make));
        if let Some(hold) = effects.hold
            && !is_final
        {
            self.0.extend(group.map(|item| (hold, item)));
            return Vec::new();
        }
        let mut out = self.release(|hold| is_final && hold == Hold::BeforeFinal);
        out.extend(group);
        out.extend(self.release(|hold| is_final || hold == Hold::AfterNext));
        out
    }

    pub(crate) fn release(&mut self, is_due: impl Fn(Hold) -> bool) -> Vec<T> {
        self.0
            .extract_if(.., |(hold, _)| is_due(*hold))
            .map(|(_, item)| item)
            .collect()
    }
}
