# The built-in behaviours. They follow two conventions of the official test suites: a prefix of the
# text, and a prefix of the message id. On a first message the text wins; on a follow-up the id does.
# Where one prefix starts with another, the longer comes first.
rules:
  - when: { startsWith: tck-message-response }
    reply: Direct message response
  - when: { startsWith: tck-complete-task }
    steps: &complete
      - { state: completed, say: Hello from TCK }
  - name: multi-turn
    when: { startsWith: tck-multi-turn }
    steps: &ask
      - { state: input-required, say: "Tell me more, or say `done`." }
  - name: multi-turn
    when: { startsWith: tck-input-required }
    steps: *ask
  - when: { startsWith: tck-auth-required }
    steps: &authorize
      - { state: auth-required, say: "Authorize this task, then send it any message." }
  - when: { startsWith: tck-task-failure }
    steps: &fail
      - { state: failed, say: "The task failed, as it was asked to." }
  - when: { startsWith: tck-reject-task }
    steps: &reject
      - { state: rejected, say: "The task was rejected, as it was asked to be." }
  - when: { startsWith: tck-long-running }
    steps:
      - state: working
      - wait: 1s
      - artifact: { name: result, content: Finished after a while }
      - state: completed
  - when: { startsWith: tck-cancel }
    steps:
      - state: working
      - gate: tck-cancel
      - state: completed
  - when: { startsWith: tck-stream-basic }
    steps: &stream
      - state: working
      - artifact: { name: result, content: Streamed content }
      - state: completed
  - when: { startsWith: tck-stream-chunked }
    steps: &chunked
      - state: working
      - artifact: { name: result, content: One chunk after another, chunks: words }
      - state: completed
  - when: { startsWith: tck-artifact-text }
    steps: &text
      - artifact: { name: text, content: &text-part Generated text content }
      - state: completed
  - when: { startsWith: tck-artifact-data }
    steps: &data
      - artifact: { name: data, content: &data-part { data: { key: value, count: 42 } } }
      - state: completed
  - when: { startsWith: tck-artifact-file-url }
    steps: &file-url
      - artifact:
          name: file
          content: &url-part
            { url: "https://example.com/output.txt", filename: output.txt, mediaType: text/plain }
      - state: completed
  - when: { startsWith: tck-artifact-file }
    steps: &file
      - artifact:
          name: file
          content: &file-part { file: tck, filename: output.txt, mediaType: text/plain }
      - state: completed

  # Beyond the conventions.
  - when: { startsWith: tck-artifact-all }
    steps:
      - state: working
      - artifact: { name: first, content: [*text-part, *data-part] }
      - artifact: { name: second, content: [*file-part, *url-part] }
      - state: completed
  - when: { startsWith: tck-crash }
    steps:
      - state: working
      - { error: Internal, message: "The agent crashed, as it was asked to." }
  - { when: { startsWith: tck-error-TaskNotFound }, error: TaskNotFound }
  - { when: { startsWith: tck-error-TaskNotCancelable }, error: TaskNotCancelable }
  - { when: { startsWith: tck-error-PushNotificationNotSupported }, error: PushNotificationNotSupported }
  - { when: { startsWith: tck-error-UnsupportedOperation }, error: UnsupportedOperation }
  - { when: { startsWith: tck-error-ContentTypeNotSupported }, error: ContentTypeNotSupported }
  - { when: { startsWith: tck-error-InvalidAgentResponse }, error: InvalidAgentResponse }
  - { when: { startsWith: tck-error-ExtendedAgentCardNotConfigured }, error: ExtendedAgentCardNotConfigured }
  - { when: { startsWith: tck-error-ExtensionSupportRequired }, error: ExtensionSupportRequired }
  - { when: { startsWith: tck-error-VersionNotSupported }, error: VersionNotSupported }
  - { when: { startsWith: tck-error-JsonParse }, error: JsonParse }
  - { when: { startsWith: tck-error-InvalidRequest }, error: InvalidRequest }
  - { when: { startsWith: tck-error-MethodNotFound }, error: MethodNotFound }
  - { when: { startsWith: tck-error-InvalidParams }, error: InvalidParams }
  - { when: { startsWith: tck-error-Internal }, error: Internal }

  # First messages, by id.
  - { when: { messageIdPrefix: tck-message-response }, reply: Direct message response }
  - { when: { messageIdPrefix: tck-complete-task }, steps: *complete }
  - { when: { messageIdPrefix: tck-input-required }, steps: *ask }
  - { when: { messageIdPrefix: tck-auth-required }, steps: *authorize }
  - { when: { messageIdPrefix: tck-task-failure }, steps: *fail }
  - { when: { messageIdPrefix: tck-reject-task }, steps: *reject }
  - { when: { messageIdPrefix: tck-artifact-text }, steps: *text }
  - { when: { messageIdPrefix: tck-artifact-data }, steps: *data }
  - { when: { messageIdPrefix: tck-artifact-file-url }, steps: *file-url }
  - { when: { messageIdPrefix: tck-artifact-file }, steps: *file }
  - { when: { messageIdPrefix: tck-stream-001 }, steps: *stream }
  - { when: { messageIdPrefix: tck-stream-002 }, steps: [state: completed] }
  - { when: { messageIdPrefix: tck-stream-003 }, steps: *stream }
  - { when: { messageIdPrefix: tck-stream-ordering-001 }, steps: *stream }
  - { when: { messageIdPrefix: tck-stream-chunked }, steps: *chunked }
  - when: { messageIdPrefix: test-resubscribe-message-id }
    steps: [state: working, wait: 4s, state: completed]

  # Follow-ups, by id and then by text.
  - { when: { followUp: true, messageIdPrefix: tck-complete-task }, steps: *complete }
  - { when: { followUp: true, messageIdPrefix: tck-input-required }, steps: *ask, name: multi-turn }
  - { when: { followUp: true, messageIdPrefix: tck-artifact-text }, steps: *text }
  - { when: { followUp: true, messageIdPrefix: tck-artifact-data }, steps: *data }
  - { when: { followUp: true, messageIdPrefix: tck-artifact-file-url }, steps: *file-url }
  - { when: { followUp: true, messageIdPrefix: tck-artifact-file }, steps: *file }
  - { when: { followUp: true, startsWith: done }, steps: *complete }
  - { when: { after: multi-turn }, steps: *ask, name: multi-turn }

  - name: echo
    steps: &echo
      - state: working
      - artifact: { name: echo, echo: true }
      - state: completed
  - { when: { followUp: true }, steps: *echo }
