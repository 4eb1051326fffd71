//! The many ways to write one server-sent event.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;

use super::change::Text;
use crate::template::Rendered;

/// How an edit wants a frame written. Whatever it leaves out stays as it is.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Form {
    /// The line ending.
    newline: Option<String>,
    /// Text before everything else, such as a byte-order mark.
    start: Option<String>,
    /// Lines before the data, such as comments and other fields.
    lines: Vec<Text>,
    /// What stands before each line of data, in place of `data: `.
    prefix: Option<String>,
    /// Spreads the JSON over several lines.
    multiline: bool,
    /// What follows the last line of data, in place of two line endings.
    end: Option<String>,
    /// Writes it in pieces: inside the field's name, a character and the line ending.
    split: bool,
}

/// The forms of all edits, added up.
#[derive(Default)]
pub(super) struct Layout {
    newline: Option<String>,
    start: String,
    lines: Vec<String>,
    prefix: Option<String>,
    pub multiline: bool,
    end: Option<String>,
    split: bool,
}

impl Layout {
    pub(super) fn merge(&mut self, form: &Form, context: &Value) -> Rendered<()> {
        self.newline = form.newline.clone().or(self.newline.take());
        self.prefix = form.prefix.clone().or(self.prefix.take());
        self.end = form.end.clone().or(self.end.take());
        self.start.extend(form.start.as_deref());
        self.multiline |= form.multiline;
        self.split |= form.split;
        for line in &form.lines {
            self.lines.push(line.render(context)?);
        }
        Ok(())
    }

    pub(super) fn write(self, id: Option<u64>, data: &str) -> Vec<Bytes> {
        let newline = self.newline.as_deref().unwrap_or("\n");
        let prefix = self.prefix.as_deref().unwrap_or("data: ");
        let mut lines = self.lines;
        lines.extend(id.map(|id| format!("id: {id}")));
        lines.extend(data.split('\n').map(|line| format!("{prefix}{line}")));
        let end = self.end.unwrap_or_else(|| newline.repeat(2));
        let frame = Bytes::from(format!("{}{}{end}", self.start, lines.join(newline)));
        if !self.split {
            return vec![frame];
        }
        let in_character = frame
            .iter()
            .position(|byte| !byte.is_ascii())
            .map(|it| it + 1);
        let in_ending = frame.len() - end.len() + 1;
        let mut cuts = vec![
            0,
            2,
            frame.len() / 2,
            in_ending,
            frame.len().saturating_sub(1),
            frame.len(),
        ];
        cuts.extend(in_character);
        cuts.retain(|cut| *cut <= frame.len());
        cuts.sort_unstable();
        cuts.dedup();
        cuts.windows(2)
            .map(|it| frame.slice(it[0]..it[1]))
            .collect()
    }
}
