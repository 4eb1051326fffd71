id: stream/task
title: A task's stream begins with the task, ends with it, and agrees with the store
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [schema.field-name, schema.timestamp, stream.first-event, stream.updates-only,
  stream.after-terminal, stream.closes, stream.stays-open, stream.delivers, stream.order,
  stream.timestamps, stream.append, sse.media-type, sse.framing, jsonrpc.envelope, jsonrpc.id,
  task.ids-fixed, task.terminal-final, task.artifacts-kept, task.artifact-content,
  artifact.for-output, stream.ends-cleanly, schema.required, schema.oneof, stream.final,
  stream.after-final]
steps:
  - call: SendStreamingMessage
    share: stream
    behaviour: streamed
    as: stream
    expect: { rule: stream.offered }
  - call: GetTask
    params: { id: "${stream.task.id}" }
    expect: { rule: get.known }
---
id: stream/message
title: A stream that answers with a message has that message and closes
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.single-message, stream.closes, message.role]
steps:
  - call: SendStreamingMessage
    behaviour: message
    expect: { rule: stream.offered }
---
id: stream/slow-task
title: A slow task's events come while it works, whatever returnImmediately says
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.real-time, stream.stays-open, stream.ends-cleanly]
steps:
  - call: SendStreamingMessage
    share: stream
    behaviour: working
    params: { configuration: { returnImmediately: true } }
    as: stream
    expect: { rule: stream.offered }
  - { call: GetTask, params: { id: "${stream.task.id}" }, as: stored, skip-on: AnyError }
  - await: stored
---
id: stream/chunks
title: An artifact's chunks add up to the stored artifact
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.append, stream.last-chunk, stream.order, task.artifact-content, artifact.unique-id]
steps:
  - call: SendStreamingMessage
    share: stream
    behaviour: chunked
    as: stream
  - call: GetTask
    params: { id: "${stream.task.id}" }
    expect: { rule: get.known }
---
id: stream/failed-task
title: A failure ends the stream, and the task reads as failed
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [schema.oneof, stream.closes, stream.first-event, task.terminal-final]
steps:
  - call: SendStreamingMessage
    behaviour: failed
    as: stream
  - call: GetTask
    params: { id: "${stream.task.id}" }
    expect: { rule: get.known }
---
id: stream/rejected-task
title: A rejection ends the stream
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.closes]
steps:
  - call: SendStreamingMessage
    behaviour: rejected
---
id: stream/auth-required
title: A stream tells that its task waits for authorization
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.delivers, auth-required.message]
steps:
  - call: SendStreamingMessage
    behaviour: auth-required
---
id: stream/several-turns
title: Each turn's stream begins with the task
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.first-event, stream.delivers, send.same-task, task.terminal-final, history.bound,
  task.artifacts-kept]
steps:
  - call: SendStreamingMessage
    behaviour: input-required
    as: question
  - call: SendStreamingMessage
    behaviour: answer
    params: { message: { taskId: "${question.task.id}" }, configuration: { historyLength: 1 } }
    expect: { rule: turn.accepted }
  - call: GetTask
    params: { id: "${question.task.id}" }
---
id: stream/disconnect
title: A task goes on when its sender hangs up
versions: ["0.3", "1.0"]
requires: [streaming]
steps:
  - open: SendStreamingMessage
    share: dropped-stream
    behaviour: working
    as: stream
  - close: stream
  - { call: GetTask, params: { id: "${stream.task.id}" }, as: left, skip-on: AnyError }
  - assume: { path: $.left.status.state, excludes: TASK_STATE_COMPLETED }
    otherwise: the task had completed by the time that its sender hung up
  - await: left
    expect:
      rule: stream.independent
      means: a task that goes on, since nobody canceled it
      that: { path: $.status.state, excludes: TASK_STATE_CANCELED }
  - given: task
  - assume: { path: $.task.status.state, excludes: TASK_STATE_FAILED }
    otherwise: the agent's tasks fail even when left alone
  - expect:
      rule: stream.disconnect-harmless
      means: no failure, as when the client stays
      that: { path: $.left.status.state, excludes: TASK_STATE_FAILED }
