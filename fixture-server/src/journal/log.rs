//! One line for each call, written by a thread of its own so that a slow reader blocks nothing.

use std::{
    io::{self, Write},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
};

use tokio::sync::oneshot;

use super::{End, Entry, Request};
use crate::limits;

#[derive(Clone)]
pub(crate) struct Log {
    queue: SyncSender<Job>,
    skipped: Arc<AtomicU64>,
}

enum Job {
    /// Weak, so that a backlog keeps no bodies alive that the journal has dropped.
    Write(Weak<Entry>),
    /// Dropped once everything before it is written.
    Mark(oneshot::Sender<()>),
}

impl Log {
    pub(crate) fn start(output: Box<dyn Write + Send>) -> Self {
        let (queue, jobs) = mpsc::sync_channel(limits::LOG_BACKLOG);
        let skipped = Arc::<AtomicU64>::default();
        let counter = skipped.clone();
        thread::spawn(move || work(jobs, output, &counter));
        Self { queue, skipped }
    }

    pub(crate) fn write(&self, entry: Weak<Entry>) {
        if self.queue.try_send(Job::Write(entry)).is_err() {
            self.skipped.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Waits for the lines so far, unless the backlog is full.
    pub(crate) async fn written(&self) {
        let (mark, reached) = oneshot::channel();
        drop(self.queue.try_send(Job::Mark(mark)));
        drop(reached.await);
    }
}

fn work(
    jobs: Receiver<Job>,
    mut output: Box<dyn Write + Send>,
    skipped: &AtomicU64,
) -> io::Result<()> {
    for job in jobs {
        if let count @ 1.. = skipped.swap(0, Ordering::Relaxed) {
            writeln!(output, "({count} calls came too fast to be shown)")?;
        }
        match job {
            Job::Write(entry) => match entry.upgrade().map(|it| it.decode()) {
                Some(request) => output.write_all(line(&request).as_bytes())?,
                None => _ = skipped.fetch_add(1, Ordering::Relaxed),
            },
            Job::Mark(_reached) => output.flush()?,
        }
    }
    Ok(())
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
        .map(|path| format!("/{}", path.trim_end_matches('/')));
    let asked = match request.operation {
        Some(operation) => [
            agent,
            operation
                .method_in(request.protocol_version.unwrap_or_default())
                .map(str::to_owned),
        ],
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
