id: stream/unknown-task
title: A streaming message cannot name an unknown task
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [rest.stream-error]
steps:
  - call: SendStreamingMessage
    params: { message: { taskId: "${unknown}" } }
    expect: { rule: send.unknown-task, error: TaskNotFound }
---
id: stream/finished-task
title: A finished task takes no streaming message
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [rest.stream-error]
steps:
  - given: finished
    share: options
  - call: SendStreamingMessage
    params: { message: { taskId: "${task.id}" } }
    expect:
      - { rule: send.terminal, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: send.terminal, error: AnyError, versions: ["0.3"] }
---
id: stream/not-offered
title: An agent that does not offer streaming refuses to stream
versions: ["0.3", "1.0"]
unless: [streaming]
covers: [error.status-1-0-0]
steps:
  - call: SendStreamingMessage
    expect:
      - { rule: stream.not-offered, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: stream.not-offered, error: AnyError, versions: ["0.3"] }
  - call: SubscribeToTask
    params: { id: "${unknown}" }
    expect:
      - { rule: stream.not-offered, error: [UnsupportedOperation, TaskNotFound], versions: ["1.0"] }
      - { rule: stream.not-offered, error: AnyError, versions: ["0.3"] }
---
id: stream/subscribe-not-offered
title: An agent that does not offer streaming takes no subscriber
versions: ["0.3", "1.0"]
unless: [streaming]
steps:
  - given: cancelable
    share: working-task
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    expect:
      - { rule: stream.not-offered, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: stream.not-offered, error: AnyError, versions: ["0.3"] }
  # A finished task would have been refused for that alone.
  - { call: GetTask, params: { id: "${task.id}" }, as: after, skip-on: AnyError }
  - assume: { path: $.after.status.state, matches: SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the check could be made
---
id: stream/unsupported-media-type
title: A streaming send takes an unknown media type, or refuses it by name
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [rest.stream-error]
steps:
  - call: SendStreamingMessage
    share: canceled-stream
    params:
      message:
        parts: ["${prompt}", { raw: dGNr, mediaType: application/x-a2a-tck-unsupported }]
    expect:
      - { rule: send.media-type, error: [ContentTypeNotSupported, InvalidParams], or-result: true }
      - { rule: send.media-type-error, error: ContentTypeNotSupported, or-result: true }
