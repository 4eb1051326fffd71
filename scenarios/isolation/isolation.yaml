# Each starts with a call of the outsider's own: one who is refused everything proves nothing.
id: isolation/finished-task
title: An outsider learns nothing of a finished task
versions: ["0.3", "1.0"]
requires: [outsider]
steps:
  - { call: ListTasks, versions: ["1.0"], params: { pageSize: 1 }, caller: outsider, skip-on: AnyError }
  - { call: GetTask, versions: ["0.3"], params: { id: "${unknown}" }, caller: outsider, skip-on: Denied, as: probe }
  - given: finished
    share: options
  - call: GetTask
    params: &task { id: "${task.id}" }
    caller: outsider
    expect:
      - { rule: isolation.access, error: AnyError }
      - { rule: isolation.not-found, error: TaskNotFound }
  - call: CancelTask
    params: *task
    caller: outsider
    expect:
      - { rule: isolation.access, error: AnyError }
      - { rule: isolation.existence, except: TaskNotCancelable }
  - call: SendMessage
    params: { message: { taskId: "${task.id}" } }
    caller: outsider
    expect:
      - { rule: isolation.access, error: AnyError }
      - { rule: isolation.existence, except: UnsupportedOperation }
---
id: isolation/list
title: An outsider's list has none of the caller's tasks
requires: [outsider]
steps:
  - given: task
  - call: ListTasks
    params: { pageSize: 100, historyLength: 0 }
    caller: outsider
    skip-on: AnyError
    expect: &hidden { rule: isolation.list, that: { path: "$.tasks[*].id", excludes: "${task.id}" } }
  - call: ListTasks
    params: { contextId: "${task.contextId}" }
    caller: outsider
    skip-on: AnyError
    expect: *hidden
  - { call: ListTasks, params: { contextId: "${task.contextId}" }, all-pages: true, as: own, skip-on: AnyError }
  - assume: { path: "$.own.tasks[*].id", includes: "${task.id}" }
    otherwise: the agent does not list the task for its own caller either
---
id: isolation/working-task
title: An outsider cannot follow, continue or cancel a working task
versions: ["0.3", "1.0"]
requires: [outsider]
steps:
  - { call: ListTasks, versions: ["1.0"], params: { pageSize: 1 }, caller: outsider, skip-on: AnyError }
  - { call: GetTask, versions: ["0.3"], params: { id: "${unknown}" }, caller: outsider, skip-on: Denied, as: probe }
  - given: cancelable
    share: working-task
  - call: SubscribeToTask
    params: &task { id: "${task.id}" }
    caller: outsider
    expect: &refused { rule: isolation.access, error: AnyError }
  - call: SendMessage
    params: { message: { taskId: "${task.id}" }, configuration: { returnImmediately: true } }
    caller: outsider
    expect: *refused
  - { call: SendStreamingMessage, params: { message: { taskId: "${task.id}" } }, caller: outsider, expect: *refused }
  - { call: CancelTask, params: *task, caller: outsider, expect: *refused }
  # A finished task would have been refused for that alone.
  - { call: GetTask, params: { id: "${task.id}" }, as: after, skip-on: AnyError }
  - assume: { path: $.after.status.state, matches: SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the check could be made
---
id: isolation/paused-task
title: An outsider cannot answer a task's question
versions: ["0.3", "1.0"]
requires: [outsider]
steps:
  - { call: ListTasks, versions: ["1.0"], params: { pageSize: 1 }, caller: outsider, skip-on: AnyError }
  - { call: GetTask, versions: ["0.3"], params: { id: "${unknown}" }, caller: outsider, skip-on: Denied, as: probe }
  - given: input-required
    share: paused-task
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}" } }
    caller: outsider
    expect: &refused { rule: isolation.access, error: AnyError }
  - call: SendStreamingMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}" } }
    caller: outsider
    expect: *refused
---
id: isolation/push-configs
title: An outsider cannot add, read or delete a task's push configs
versions: ["0.3", "1.0"]
requires: [outsider, push]
steps:
  - { call: ListTasks, versions: ["1.0"], params: { pageSize: 1 }, caller: outsider, skip-on: AnyError }
  - { call: GetTask, versions: ["0.3"], params: { id: "${unknown}" }, caller: outsider, skip-on: Denied, as: probe }
  - webhook: hook
  - given: cancelable
    share: working-task
  - call: CreateTaskPushNotificationConfig
    params: &new { taskId: "${task.id}", url: "${hook.url}" }
    skip-on: [ClientError, Denied]
    as: config
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${task.id}", id: "${config.id}" }
    caller: outsider
    expect: &refused { rule: isolation.access, error: AnyError }
  - call: ListTaskPushNotificationConfigs
    params: { taskId: "${task.id}" }
    caller: outsider
    expect: { rule: isolation.access, error: AnyError, or-result: true, that: { path: "$.configs[*].id", exists: false } }
  - { call: CreateTaskPushNotificationConfig, params: *new, caller: outsider, expect: *refused }
  # A delete may claim success, as long as it deletes nothing.
  - { call: DeleteTaskPushNotificationConfig, params: *config, caller: outsider }
  - { call: GetTaskPushNotificationConfig, params: *config, while: task, expect: { rule: isolation.access } }
