//! The kinds of part that an agent's card accepts. Any other would only be refused, which ends a
//! sequence.

use serde_json::Value;

use crate::protocol::{card::Card, json::items};

#[derive(Debug, Clone, Copy)]
pub(super) struct Inputs {
    pub text: bool,
    pub data: bool,
    /// Generated files are plain text. A card that names only text and JSON most likely means
    /// text and data parts, so it has to name some other type too.
    pub files: bool,
}

impl Inputs {
    pub(super) fn of(card: &Card) -> Self {
        let modes = items(&card.0["defaultInputModes"]).iter();
        let mut modes = modes.filter_map(Value::as_str).map(str::to_lowercase);
        let text = card.takes("text/plain") || modes.clone().next().is_none();
        Self {
            text,
            data: card.takes("application/json"),
            files: text && modes.any(|it| !it.starts_with("text") && !it.contains("json")),
        }
    }

    pub(super) fn accepts(self, part: &Value) -> bool {
        match (part.get("text"), part.get("data")) {
            (Some(_), _) => self.text,
            (_, Some(_)) => self.data,
            _ => self.files,
        }
    }

    pub(super) fn note(self) -> Option<String> {
        let kinds = [
            ("text", self.text),
            ("data", self.data),
            ("file", self.files),
        ];
        let left_out = kinds.iter().filter(|(_, is_taken)| !is_taken);
        let names = Vec::from_iter(left_out.map(|(name, _)| *name)).join(" or ");
        (!names.is_empty())
            .then(|| format!("no {names} parts were generated, going by the card's input modes"))
    }
}
