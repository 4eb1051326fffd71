//! Every cap in one place. `docs/fixture.md` states them for users.

use std::time::Duration;

const MIB: usize = 1024 * 1024;

/// The tasks that an agent keeps, unless the user says otherwise.
pub(crate) const TASKS: usize = 10_000;
/// The content of one agent's tasks.
pub(crate) const TASK_BYTES: usize = 256 * MIB;
/// Each of an agent's memories beside its tasks: the replies that it may have to repeat, and the
/// dropped tasks whose webhooks still have events to get.
pub(crate) const RECENT_BYTES: usize = 64 * MIB;
pub(crate) const WEBHOOKS_PER_TASK: usize = 32;
/// Deliveries under way to one receiver.
pub(crate) const DELIVERIES_PER_RECEIVER: usize = 16;
/// Deliveries under way to all receivers.
pub(crate) const DELIVERIES: usize = 1024;
pub(crate) const WEBHOOK_TIME: Duration = Duration::from_secs(10);

/// The requests that an agent's journal keeps.
pub(crate) const JOURNAL_ENTRIES: usize = 10_000;
pub(crate) const JOURNAL_BYTES: usize = 64 * MIB;
/// In a full journal, the oldest replies go before any request does, down to this.
pub(crate) const JOURNAL_REPLY_BYTES: usize = 16 * MIB;
/// The memory for what the journal keeps of one call's reply, events and webhook attempts.
pub(crate) const REPLY_BYTES: usize = 8 * MIB;
/// Lines of the call log that wait to be written.
pub(crate) const LOG_BACKLOG: usize = 4096;

/// Agents made through the control API.
pub(crate) const AGENTS: usize = 256;
/// How long such an agent must have had no call before a new one may take its place.
pub(crate) const AGENT_IDLE_TIME: Duration = Duration::from_secs(60);
/// Deleted agents that are kept for their journals, if the user asks for that.
pub(crate) const KEPT_AGENTS: usize = 10_000;
pub(crate) const KEPT_JOURNAL_BYTES: usize = 256 * MIB;

pub(crate) const REQUEST_BYTES: usize = 32 * MIB;
/// The JSON values or protobuf fields of one request.
pub(crate) const REQUEST_VALUES: usize = 1_000_000;
/// The id of a JSON-RPC request.
pub(crate) const ID_BYTES: usize = 64 * 1024;
/// The large answers that clients have not read yet.
pub(crate) const UNSENT_BYTES: usize = 512 * MIB;
/// The large request bodies that are arriving, or are still needed.
pub(crate) const BODY_BYTES: usize = 256 * MIB;
/// The time for a whole body to arrive, unless the user says otherwise. A connection that has no
/// call, or accepts no bytes, is closed after once to twice this time.
pub(crate) const CLIENT_TIME: Duration = Duration::from_secs(10);
pub(crate) const CONNECTIONS: usize = 4096;
/// The time that connections get to send their last bytes when the fixture stops.
pub(crate) const GRACE: Duration = Duration::from_millis(500);
/// The line and headers of an HTTP/1 request.
pub(crate) const HEAD_BYTES: usize = 256 * 1024;
/// Calls at once on one HTTP/2 connection.
pub(crate) const CALLS_PER_CONNECTION: u32 = 2048;
/// A body sent to the control API, which at its largest is a script.
pub(crate) const SCRIPT_BYTES: usize = 2 * MIB;
/// The bytes that a script may make or search without a pause.
pub(crate) const SCRIPT_WORK: usize = 256 * MIB;
/// What minijinja counts for one instruction.
pub(crate) const INSTRUCTION_BYTES: usize = 64;
pub(crate) const TEMPLATE_INSTRUCTIONS: usize = SCRIPT_WORK / INSTRUCTION_BYTES;
/// Pieces of trouble in force on one agent.
pub(crate) const TROUBLE: usize = 1000;
/// Access tokens that an agent remembers. An older one is refused as unknown.
pub(crate) const ACCESS_TOKENS: usize = 100_000;
