//! A summary of each call, written by a thread of its own so that a slow reader blocks nothing.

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

use super::{Entry, Request, WebhookAttempt, summary};
use crate::limits;

/// Makes the text that follows the summary of a call, or of an attempt at its webhook.
pub(crate) type Details = Box<dyn Fn(&Request, Option<&WebhookAttempt>) -> String + Send>;

#[derive(Clone)]
pub(crate) struct Log {
    queue: SyncSender<Job>,
    skipped: Arc<AtomicU64>,
}

enum Job {
    /// Weak, so that a backlog keeps no bodies alive that the journal has dropped.
    Call(Weak<Entry>),
    /// The summary of an attempt, and its index in the entry if that had room for it.
    Webhook(String, Weak<Entry>, Option<usize>),
    /// Dropped once everything before it is written.
    Mark(oneshot::Sender<()>),
}

impl Log {
    pub(crate) fn start(output: Box<dyn Write + Send>, details: Option<Details>) -> Self {
        let (queue, jobs) = mpsc::sync_channel(limits::LOG_BACKLOG);
        let skipped = Arc::<AtomicU64>::default();
        let counter = skipped.clone();
        thread::spawn(move || work(jobs, output, details, &counter));
        Self { queue, skipped }
    }

    pub(super) fn write_call(&self, entry: Weak<Entry>) {
        self.enqueue(Job::Call(entry));
    }

    pub(super) fn write_webhook(&self, summary: String, entry: Weak<Entry>, index: Option<usize>) {
        self.enqueue(Job::Webhook(summary, entry, index));
    }

    fn enqueue(&self, job: Job) {
        if self.queue.try_send(job).is_err() {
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
    details: Option<Details>,
    skipped: &AtomicU64,
) -> io::Result<()> {
    for job in jobs {
        if let count @ 1.. = skipped.swap(0, Ordering::Relaxed) {
            writeln!(output, "({count} calls came too fast to be shown)")?;
        }
        match job {
            Job::Call(entry) => match entry.upgrade().map(|entry| entry.decode()) {
                Some(request) => {
                    let mut text = summary::of_call(&request);
                    text.extend(details.as_ref().map(|details| details(&request, None)));
                    output.write_all(text.as_bytes())?;
                }
                None => _ = skipped.fetch_add(1, Ordering::Relaxed),
            },
            Job::Webhook(mut text, entry, index) => {
                if let Some(details) = &details
                    && let Some(request) = entry.upgrade().map(|entry| entry.decode())
                    && let Some(attempt) = index.and_then(|index| request.webhooks.get(index))
                {
                    text += &details(&request, Some(attempt));
                }
                output.write_all(text.as_bytes())?;
            }
            Job::Mark(_reached) => output.flush()?,
        }
    }
    Ok(())
}
