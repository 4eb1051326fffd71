//! One line for each call, written by a thread of its own so that a slow reader blocks nothing.

use std::{
    io::{self, Write},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, SyncSender},
    },
    thread,
};

use crate::{
    journal::{End, Entry, Request},
    limits,
};

#[derive(Clone)]
pub(crate) struct Log {
    /// Weak, so that a backlog keeps no bodies alive that the journal has dropped.
    entries: SyncSender<Weak<Entry>>,
    skipped: Arc<AtomicU64>,
}

impl Log {
    pub(crate) fn start(mut output: Box<dyn Write + Send>) -> Self {
        let (entries, queue) = mpsc::sync_channel::<Weak<Entry>>(limits::LOG_BACKLOG);
        let skipped = Arc::<AtomicU64>::default();
        let log = Self {
            entries,
            skipped: skipped.clone(),
        };
        thread::spawn(move || -> io::Result<()> {
            for entry in queue {
                let Some(request) = entry.upgrade().map(|it| it.decode()) else {
                    skipped.fetch_add(1, Ordering::Relaxed);
                    continue;
                };
                if let count @ 1.. = skipped.swap(0, Ordering::Relaxed) {
                    writeln!(output, "({count} calls came too fast to be shown)")?;
                }
                output.write_all(line(&request).as_bytes())?;
            }
            Ok(())
        });
        log
    }

    pub(crate) fn write(&self, entry: &Arc<Entry>) {
        if self.entries.try_send(Arc::downgrade(entry)).is_err() {
            self.skipped.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// Headers and the query are left out, since they hold credentials.
fn line(request: &Request) -> String {
    let outcome = &request.outcome;
    let text = request
        .params
        .as_ref()
        .and_then(|it| it.pointer("/message/parts/0/text")?.as_str());
    let agent = request
        .agent
        .splitn(4, '/')
        .nth(3)
        .map(|path| format!("/{path}"));
    let asked = match request.operation {
        Some(operation) => [agent, Some(operation.to_string())],
        None => [Some(request.method.clone()), Some(clip(&request.path, 80))],
    };
    let answer = match (&outcome.error, outcome.state) {
        (Some(error), _) => Some(format!(
            "{error}: {}",
            clip(outcome.message.as_deref().unwrap_or_default(), 160)
        )),
        (None, Some(state)) => Some(state.trim_start_matches("TASK_STATE_").to_owned()),
        (None, None) => outcome.status.map(|it| it.to_string()),
    };
    let rest = [
        text.map(|it| format!("\"{}\"", clip(it, 40))),
        request
            .caller
            .as_ref()
            .map(|it| format!("as {}", clip(it, 40))),
        Some("->".to_owned()),
        answer,
        outcome.task_id.as_deref().map(|it| clip(it, 80)),
        outcome.events.map(|count| format!("({count} events)")),
        (outcome.end == End::Disconnected).then(|| "disconnected".to_owned()),
    ];
    let words: Vec<_> = asked.into_iter().chain(rest).flatten().collect();
    let binding = request
        .binding
        .map_or_else(|| "-".to_owned(), |it| it.to_string());
    format!("{:>4} {binding:<7} {}\n", request.sequence, words.join(" "))
}

/// Shortens a client's text, and escapes whatever could steer a terminal.
fn clip(text: &str, most: usize) -> String {
    let end = text.floor_char_boundary(most);
    let shown = text[..end].escape_debug().to_string().replace("\\'", "'");
    if end < text.len() {
        shown + "..."
    } else {
        shown
    }
}
