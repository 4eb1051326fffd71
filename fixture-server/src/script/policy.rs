//! The `policy` of a script.

use schemars::JsonSchema;
use serde::Deserialize;

use super::scalar::UrlPath;

/// Choices that the specification leaves to the agent.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Policy {
    /// Answer a repeated `messageId` with the same task, and refuse it with other content.
    pub deduplicate_messages: bool,
    /// Number the events of streams, and resume a subscription after its `Last-Event-ID`.
    pub resume_streams: bool,
    /// Refuse unknown credentials even where anonymous calls are welcome.
    pub refuse_unknown_credentials: bool,
    /// Refuse webhooks on loopback, unless their host is allowed by name.
    pub refuse_private_webhooks: bool,
    /// Refuse a `contextId` that the agent did not issue.
    pub refuse_client_contexts: bool,
    /// Forget each task as soon as it ends.
    pub purge_finished_tasks: bool,
    /// Keep the stream of a sent message open while its task waits for the client.
    pub keep_streams_open: bool,
    /// Sign the card. The public key is at `/.well-known/jwks.json` under the agent's path.
    pub sign_card: bool,
    /// Serve a card of 0.3 or of 1.0, as `A2A-Version` asks, in place of one with the fields of both.
    pub card_by_version: bool,
    /// The largest request body, in bytes. The default is 32 MiB, which is also the most.
    pub max_request_bytes: Option<usize>,
    /// The most items on a page, whatever the client asks for.
    pub max_page_size: Option<std::num::NonZeroUsize>,
    /// Text to put before every task id.
    pub task_id_prefix: Option<String>,
    /// The card's path under the agent's, in place of the well-known one.
    pub card_path: Option<UrlPath>,
}

impl Policy {
    /// This policy, with whatever `over` asks for.
    pub(crate) fn under(self, over: &Self) -> Self {
        Self {
            deduplicate_messages: self.deduplicate_messages | over.deduplicate_messages,
            resume_streams: self.resume_streams | over.resume_streams,
            refuse_unknown_credentials: self.refuse_unknown_credentials
                | over.refuse_unknown_credentials,
            refuse_private_webhooks: self.refuse_private_webhooks | over.refuse_private_webhooks,
            refuse_client_contexts: self.refuse_client_contexts | over.refuse_client_contexts,
            purge_finished_tasks: self.purge_finished_tasks | over.purge_finished_tasks,
            keep_streams_open: self.keep_streams_open | over.keep_streams_open,
            sign_card: self.sign_card | over.sign_card,
            card_by_version: self.card_by_version | over.card_by_version,
            max_request_bytes: over.max_request_bytes.or(self.max_request_bytes),
            max_page_size: over.max_page_size.or(self.max_page_size),
            task_id_prefix: over.task_id_prefix.clone().or(self.task_id_prefix),
            card_path: over.card_path.clone().or(self.card_path),
        }
    }
}
