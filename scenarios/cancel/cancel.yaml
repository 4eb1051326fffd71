id: cancel/unknown-task
title: An unknown task cannot be canceled
versions: ["0.3", "1.0"]
covers: [operation.served]
steps:
  - call: CancelTask
    params: { id: "${unknown}" }
    expect: { rule: cancel.unknown, error: TaskNotFound }
---
id: cancel/finished-task
title: A finished task cannot be canceled
versions: ["0.3", "1.0"]
covers: [task.terminal-final, error.status, error.status-1-0-0]
steps:
  - given: finished
    share: options
  - assume: { path: $.task.status.state, excludes: TASK_STATE_CANCELED }
    otherwise: the agent canceled the task by itself
  - call: CancelTask
    params: { id: "${task.id}" }
    expect: { rule: cancel.terminal, error: TaskNotCancelable }
  - call: GetTask
    params: { id: "${task.id}" }
---
id: cancel/working-task
title: A working task is canceled, and canceling it again changes nothing
versions: ["0.3", "1.0"]
covers: [schema.enum, task.requested-id, task.terminal-final]
steps:
  - given: cancelable
    share: canceled-task
  - call: CancelTask
    share: cancel
    params: { id: "${task.id}", metadata: { reason: protocol check } }
    while: task
    skip-on: TaskNotCancelable
    expect: { rule: cancel.live }
  - await: task
    until: finished
    expect:
      rule: cancel.takes-effect
      means: a terminal state soon after the cancel was accepted
      that: { path: $.status.state, matches: CANCELED|COMPLETED|FAILED|REJECTED }
  - assume: { path: $.task.status.state, equals: TASK_STATE_CANCELED }
    otherwise: the task finished before the cancel reached it
  - call: CancelTask
    versions: ["1.0"]
    params: { id: "${task.id}" }
    expect: { rule: cancel.repeat, error: [TaskNotCancelable, TaskNotFound], or-result: true }
  - call: SendMessage
    params: { message: { taskId: "${task.id}" } }
    expect:
      - { rule: send.terminal, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: send.terminal, error: AnyError, versions: ["0.3"] }
---
id: cancel/paused-task
title: A task that waits for input is canceled
versions: ["0.3", "1.0"]
covers: [task.terminal-final]
steps:
  - given: input-required
  - call: CancelTask
    params: { id: "${task.id}" }
    while: task
    skip-on: TaskNotCancelable
    expect: { rule: cancel.live }
  - await: task
    until: finished
    expect:
      rule: cancel.takes-effect
      means: a terminal state soon after the cancel was accepted
      that: { path: $.status.state, matches: CANCELED|COMPLETED|FAILED|REJECTED }
---
id: cancel/race-with-completion
title: A canceled task stays canceled when its work would have ended
versions: ["0.3", "1.0"]
covers: [task.terminal-final]
steps:
  - given: working
    share: canceled-task
  - call: CancelTask
    share: cancel
    params: { id: "${task.id}" }
    while: task
    skip-on: TaskNotCancelable
    as: canceled
    expect: { rule: cancel.live }
  # This one starts later, so it ends after the first would have.
  - given: working
    share: working-task
    as: later
  - await: later
  - call: GetTask
    params: { id: "${task.id}" }
  - assume: { path: $.canceled.status.state, matches: CANCELED|SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the cancel reached it
---
id: cancel/open-stream
title: A cancel reaches the task's open streams, and closes them
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [stream.real-time, stream.delivers, stream.closes, stream.stays-open, stream.same-events]
steps:
  - open: SendStreamingMessage
    share: canceled-stream
    behaviour: cancelable
    as: sender
  - open: SubscribeToTask
    params: { id: "${sender.task.id}" }
    as: subscriber
    while: sender
    skip-on: ClientError
  - call: CancelTask
    params: { id: "${sender.task.id}" }
    while: sender
    skip-on: TaskNotCancelable
    as: canceled
    expect: { rule: cancel.live }
  - await: canceled
    until: finished
  - assume: { path: $.canceled.status.state, matches: CANCELED|COMPLETED|FAILED|REJECTED }
    otherwise: the cancel did not end the task
  - await: sender
  - await: subscriber
  - call: SubscribeToTask
    versions: ["1.0"]
    params: { id: "${sender.task.id}" }
    expect: { rule: subscribe.terminal, error: UnsupportedOperation }
  - assume: { path: $.canceled.status.state, equals: TASK_STATE_CANCELED }
    otherwise: the task finished before the cancel reached it
---
id: cancel/blocked-sender
title: A cancel ends the wait of the task's blocking send
covers: [send.returns, task.terminal-final]
steps:
  - { open: SendMessage, behaviour: working, as: sender }
  - { call: CancelTask, params: { id: "${sender.task.id}" }, skip-on: AnyError, as: canceled }
  - await: sender
  - assume: { path: $.canceled.status.state, matches: CANCELED|SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the cancel reached it
