id: stream/unknown-task
title: A streaming message cannot name an unknown task
requires: [streaming]
covers: [rest.stream-error]
steps:
  - call: SendStreamingMessage
    params: { message: { taskId: "${unknown}" } }
    expect: { rule: send.unknown-task, error: TaskNotFound }
---
id: stream/finished-task
title: A finished task takes no streaming message
requires: [streaming]
covers: [rest.stream-error]
steps:
  - given: finished
  - call: SendStreamingMessage
    params: { message: { taskId: "${task.id}" } }
    expect: { rule: send.terminal, error: UnsupportedOperation }
---
id: stream/not-offered
title: An agent that does not offer streaming refuses to stream
unless: [streaming]
covers: [error.status-1-0-0]
steps:
  - call: SendStreamingMessage
    expect: { rule: stream.not-offered, error: UnsupportedOperation }
  - call: SubscribeToTask
    params: { id: "${unknown}" }
    expect: { rule: stream.not-offered, error: [UnsupportedOperation, TaskNotFound] }
---
id: stream/subscribe-not-offered
title: An agent that does not offer streaming takes no subscriber
unless: [streaming]
steps:
  - given: cancelable
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    expect: { rule: stream.not-offered, error: UnsupportedOperation }
---
id: stream/unsupported-media-type
title: A streaming send takes an unknown media type, or refuses it by name
requires: [streaming]
covers: [rest.stream-error]
steps:
  - call: SendStreamingMessage
    params:
      message:
        parts: ["${prompt}", { raw: dGNr, mediaType: application/x-a2a-tck-unsupported }]
    expect:
      - { rule: send.media-type, error: [ContentTypeNotSupported, InvalidParams], or-result: true }
      - { rule: send.media-type-error, error: ContentTypeNotSupported, or-result: true }
