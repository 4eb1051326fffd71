id: subscribe/unknown-task
title: An unknown task cannot be subscribed to
versions: ["0.3", "1.0"]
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
  # The store may still show it at work.
  - await: task
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    expect: { rule: subscribe.terminal, error: UnsupportedOperation }
---
id: subscribe/failed-task
title: A failed task cannot be subscribed to
requires: [streaming]
steps:
  - given: failed
  - await: task
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    expect: { rule: subscribe.terminal, error: UnsupportedOperation }
---
id: subscribe/rejected-task
title: A rejected task cannot be subscribed to
requires: [streaming]
steps:
  - given: rejected
  - await: task
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    expect: { rule: subscribe.terminal, error: UnsupportedOperation }
---
id: subscribe/two-subscribers
title: Several subscribers each get the task, and then the same events to its end
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [subscribe.first-event, stream.same-events, stream.updates-only, stream.closes,
  stream.stays-open, stream.delivers, task.ids-fixed, task.terminal-final]
steps:
  - given: working
    share: working-task
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: first
    while: task
    expect: { rule: subscribe.live }
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: second
    while: task
    # An agent need not serve two streams of one task at a time.
    skip-on: ClientError
    expect: &served [{ rule: subscribe.live, except: TaskNotFound }, { rule: subscribe.live }]
  - { open: SubscribeToTask, params: { id: "${task.id}" }, as: third, while: task, skip-on: ClientError, expect: *served }
  - await: first
  - await: second
  - await: third
  - call: GetTask
    params: { id: "${task.id}" }
---
id: subscribe/beside-the-sender
title: A subscriber that comes and goes disturbs neither the sender nor another subscriber
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.same-events, stream.updates-only, stream.stays-open, stream.delivers, task.stored]
steps:
  - open: SendStreamingMessage
    share: stream
    behaviour: working
    as: sender
  - open: SubscribeToTask
    params: { id: "${sender.task.id}" }
    as: stays
    while: sender
    skip-on: ClientError
    expect: &served [{ rule: subscribe.live, except: TaskNotFound }, { rule: subscribe.live }]
  - open: SubscribeToTask
    params: { id: "${sender.task.id}" }
    as: leaves
    while: sender
    skip-on: ClientError
    expect: *served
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
    share: question
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: subscriber
    while: task
    expect: { rule: subscribe.paused }
  - call: SendMessage
    share: answer
    behaviour: answer
    params: { message: { taskId: "${task.id}" } }
    as: answered
  - assume: { path: $.answered.task.status.state, matches: COMPLETED|FAILED|REJECTED }
    otherwise: the answer did not end the task
  - await: subscriber
  - { call: GetTask, params: { id: "${task.id}" } }
---
id: subscribe/snapshot
title: A subscription begins with the state that reads before and after it show
requires: [streaming]
steps:
  - given: input-required
  - await: task
  - { open: SubscribeToTask, params: &task { id: "${task.id}" }, as: subscriber, skip-on: AnyError }
  - { call: GetTask, params: *task, as: after }
  - assume: { path: "$['task','after'].status.state", equals: TASK_STATE_INPUT_REQUIRED }
    otherwise: the task did not go on waiting
  - expect:
      rule: subscribe.first-event
      that: { path: "$.subscriber.events[0].task.status.state", equals: TASK_STATE_INPUT_REQUIRED }
---
id: subscribe/next-question
title: A subscriber hears that its task waits for input again
requires: [streaming]
covers: [stream.delivers, stream.stays-open]
steps:
  - given: input-required
  - { open: SubscribeToTask, params: { id: "${task.id}" }, as: subscriber, skip-on: AnyError }
  - call: SendMessage
    behaviour: another-turn
    params: { message: { taskId: "${task.id}" } }
    skip-on: AnyError
  - await: subscriber
---
id: subscribe/authorization
title: A task that waits for authorization can be subscribed to
requires: [streaming]
steps:
  - given: auth-required
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: subscriber
    while: task
    expect: { rule: subscribe.paused }
---
id: subscribe/reconnect
title: A client that has lost its stream can subscribe, and again
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [subscribe.first-event, stream.delivers, stream.closes, task.artifact-content]
steps:
  - { open: SendStreamingMessage, share: dropped-stream, behaviour: working, as: sender }
  - close: sender
  - open: SubscribeToTask
    params: &task { id: "${sender.task.id}" }
    as: first
    while: sender
    # The agent may not have seen the last stream close yet.
    skip-on: ClientError
    expect: &served [{ rule: subscribe.live, except: TaskNotFound }, { rule: subscribe.live }]
  - close: first
  - { open: SubscribeToTask, params: *task, as: second, while: sender, skip-on: ClientError, expect: *served }
  - await: second
  - { call: GetTask, params: *task }
