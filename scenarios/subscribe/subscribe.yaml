id: subscribe/unknown-task
title: An unknown task cannot be subscribed to
requires: [streaming]
covers: [rest.stream-error]
steps:
  - call: SubscribeToTask
    params: { id: "${unknown}" }
    expect: { rule: subscribe.unknown, error: TaskNotFound }
---
id: subscribe/finished-task
title: A finished task cannot be subscribed to
requires: [streaming]
covers: [rest.stream-error, error.status-1-0-0]
steps:
  - given: finished
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    expect: { rule: subscribe.terminal, error: UnsupportedOperation }
---
id: subscribe/two-subscribers
title: Two subscribers each get the task, and then the same events to its end
requires: [streaming]
covers: [subscribe.first-event, stream.same-events, stream.updates-only, stream.closes,
  stream.stays-open, stream.delivers, task.ids-fixed, task.terminal-final]
steps:
  - given: working
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: first
    while: task
    expect: { rule: subscribe.live }
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: second
    while: task
    expect: { rule: subscribe.live }
  - await: first
  - await: second
  - call: GetTask
    params: { id: "${task.id}" }
---
id: subscribe/beside-the-sender
title: A subscriber that comes and goes disturbs neither the sender nor another subscriber
requires: [streaming]
covers: [stream.same-events, stream.updates-only, stream.stays-open, stream.delivers]
steps:
  - open: SendStreamingMessage
    behaviour: working
    as: sender
  - open: SubscribeToTask
    params: { id: "${sender.task.id}" }
    as: stays
    while: sender
    expect: { rule: subscribe.live }
  - open: SubscribeToTask
    params: { id: "${sender.task.id}" }
    as: leaves
    while: sender
    expect: { rule: subscribe.live }
  - close: leaves
  - await: sender
    expect: { rule: stream.independent, that: { path: $.task.status.state, excludes: TASK_STATE_CANCELED } }
  - await: stays
---
id: subscribe/paused-task
title: A task that waits for input can be subscribed to
requires: [streaming]
covers: [subscribe.first-event, stream.delivers, stream.closes]
steps:
  - given: input-required
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: subscriber
    while: task
    expect: { rule: subscribe.paused }
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}" } }
    as: answered
  - assume: { path: $.answered.task.status.state, matches: COMPLETED|FAILED|REJECTED }
    otherwise: the answer did not end the task
  - await: subscriber
