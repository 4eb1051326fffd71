id: send/plain-message
title: A plain message gets a task or a message
versions: ["0.3", "1.0"]
covers: [send.blocking, schema.required, schema.type, schema.enum, schema.field-name, schema.oneof,
  schema.timestamp, schema.legacy-kind, artifact.unique-id, jsonrpc.envelope, jsonrpc.id,
  jsonrpc.media-type, jsonrpc.success-status, rest.json, rest.media-type, grpc.framing,
  schema.null, schema.message-kind]
steps:
  - given: default
---
id: send/no-configuration
title: A message need not say whether it waits for its task
versions: ["0.3"]
steps:
  - call: SendMessage
    params: { configuration: { returnImmediately: null } }
    expect: { rule: send.accepted }
---
id: send/direct-message
title: An agent may answer with a message and no task
versions: ["0.3", "1.0"]
covers: [message.role, message.context, message.own-id]
steps:
  - given: message
---
id: send/optional-fields
title: A message may use every optional field
versions: ["0.3", "1.0"]
covers: [task.unique-id, part.metadata]
steps:
  - given: default
  - call: SendMessage
    share: options
    params:
      message:
        metadata: { note: "ünïcödé ✓ 日本語 🙂", nested: { list: [1, 2.5, true], none: null } }
        extensions: []
      configuration:
        acceptedOutputModes: "${card.defaultOutputModes}"
        returnImmediately: false
      metadata: { origin: a2a-tck }
    expect: { rule: send.accepted }
---
id: send/referenced-task
title: A message may refer to an earlier task
versions: ["0.3", "1.0"]
covers: [task.unique-id]
steps:
  - given: finished
  - call: SendMessage
    share: options
    params: { message: { referenceTaskIds: ["${task.id}"] } }
    skip-on: ClientError
    expect: { rule: send.accepted }
---
id: send/non-blocking
title: With returnImmediately, a send does not wait for the work
versions: ["0.3", "1.0"]
covers: [send.non-blocking]
steps:
  - call: SendMessage
    share: working-task
    behaviour: working
    params: { configuration: { returnImmediately: true } }
    as: sent
    expect: { rule: send.accepted }
  - assume: { path: $.sent.task.status.state, one-of: [TASK_STATE_SUBMITTED, TASK_STATE_WORKING] }
    otherwise: the task had settled by the time of the reply
---
id: send/blocking
title: By default, a send waits for a slow task
versions: ["0.3", "1.0"]
covers: [send.blocking, send.returns]
steps:
  - call: SendMessage
    share: options
    behaviour: working
    expect: { rule: send.accepted }
---
id: send/unknown-task
title: A message cannot start a task under an id of the client's choosing
versions: ["0.3", "1.0"]
steps:
  - call: SendMessage
    params: { message: { taskId: "${unknown}" } }
    expect: { rule: send.unknown-task, error: TaskNotFound }
---
id: send/finished-task
title: A finished task takes no more messages
versions: ["0.3", "1.0"]
covers: [task.terminal-final, error.status, error.status-1-0-0]
steps:
  - given: finished
    share: options
  - call: SendMessage
    params: { message: { taskId: "${task.id}" } }
    expect:
      - { rule: send.terminal, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: send.terminal, error: AnyError, versions: ["0.3"] }
  - call: GetTask
    params: { id: "${task.id}" }
