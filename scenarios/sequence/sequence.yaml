# Calls whose answer depends on what happened to the task before.
id: sequence/cancel-after-turn
title: A task that is canceled after a further turn stays canceled
versions: ["0.3", "1.0"]
covers: [task.terminal-final]
steps:
  - given: input-required
  - call: SendMessage
    behaviour: another-turn
    params: { message: { taskId: "${task.id}" } }
    skip-on: AnyError
  - call: CancelTask
    params: { id: "${task.id}" }
    skip-on: AnyError
    as: canceled
  - call: GetTask
    params: { id: "${task.id}" }
  - assume: { path: $.canceled.status.state, matches: CANCELED|SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the cancel reached it
---
id: sequence/subscribe-after-turn
title: A subscriber that comes after a further turn gets the same task
requires: [streaming]
covers: [task.ids-fixed]
steps:
  - given: input-required
  - call: SendMessage
    behaviour: another-turn
    params: { message: { taskId: "${task.id}" } }
    skip-on: AnyError
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: subscriber
    skip-on: AnyError
---
id: sequence/list-after-answer
title: A task is still listed once it has been answered
steps:
  - given: input-required
    share: question
  - call: SendMessage
    share: answer
    behaviour: answer
    params: { message: { taskId: "${task.id}" } }
    skip-on: AnyError
  - call: ListTasks
    params: { contextId: "${task.contextId}" }
    all-pages: true
    skip-on: AnyError
    expect: { rule: list.own, that: { path: "$.tasks[*].id", includes: "${task.id}" } }
---
id: sequence/cancel-finished-twice
title: A finished task refuses a second cancel as it did the first
versions: ["0.3", "1.0"]
steps:
  - given: completed
    share: options
  - { call: CancelTask, params: { id: "${task.id}" }, as: first }
  - assume: { path: $.first.error.name, equals: TaskNotCancelable }
    otherwise: the first cancel was not refused as it should be
  - call: CancelTask
    params: { id: "${task.id}" }
    expect: { rule: cancel.terminal, error: TaskNotCancelable }
---
id: sequence/read-back-unicode
title: A task whose message goes beyond ASCII can be read back
versions: ["0.3", "1.0"]
steps:
  - given: task
    share: parts
    params: { message: { parts: ["${prompt}", { text: "é ß 中文 🙂" }] } }
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
---
id: sequence/cancel-with-config
title: A task that has a push config can still be canceled
versions: ["0.3", "1.0"]
requires: [push]
steps:
  - webhook: hook
  - given: cancelable
    share: canceled-task
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}", url: "${hook.url}" }
    skip-on: AnyError
  - call: CancelTask
    share: cancel
    params: { id: "${task.id}" }
    skip-on: TaskNotCancelable
    as: canceled
    # No `while`: a cancel that ends the task and then answers with an error is the fault.
    expect: { rule: cancel.live }
  - assume: { path: $.canceled.status.state, matches: CANCELED|SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the cancel reached it
---
id: sequence/message-beside-subscriber
title: A message to a working task sends its subscriber no second snapshot
requires: [streaming]
covers: [stream.updates-only]
steps:
  - given: working
    share: working-task
  - open: SubscribeToTask
    params: { id: "${task.id}" }
    as: subscriber
    while: task
    skip-on: AnyError
  - call: SendMessage
    share: follow-up
    params: { message: { taskId: "${task.id}" }, configuration: { returnImmediately: true } }
    while: task
    expect: { rule: turn.while-working, error: ClientError, or-result: true }
  - await: subscriber
