id: input/no-task-id
title: A request with no task id is refused
versions: ["0.3", "1.0"]
bindings: [jsonrpc, grpc]
covers: [input.internal-error, input.error-code]
steps:
  - { call: GetTask, expect: &refused { rule: input.required, error: [Invalid, TaskNotFound] } }
  - { call: CancelTask, expect: *refused }
  - call: SubscribeToTask
    versions: ["1.0"]
    expect: { rule: input.required, error: [Invalid, TaskNotFound, UnsupportedOperation] }
---
id: input/no-ids-for-push
title: A config request with no task id is refused
versions: ["0.3", "1.0"]
bindings: [jsonrpc, grpc]
requires: [push]
steps:
  - call: GetTaskPushNotificationConfig
    expect: &refused { rule: input.required, error: [Invalid, TaskNotFound] }
  - { call: ListTaskPushNotificationConfigs, expect: *refused }
  - { call: DeleteTaskPushNotificationConfig, expect: *refused }
---
id: input/task-id-of-wrong-type
title: A task id that is no string is refused
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
steps:
  - call: GetTask
    params: { id: { value: "${fresh}" } }
    expect: &refused { rule: input.types, error: [Invalid, TaskNotFound] }
  - { call: CancelTask, params: { id: ["${fresh}"] }, expect: *refused }
---
id: input/negative-history
title: A negative historyLength is refused
covers: [input.internal-error]
steps:
  - { call: ListTasks, params: { historyLength: -1, pageSize: 1 }, expect: &refused { rule: input.values, error: Invalid } }
  - given: task
  - { call: GetTask, params: { id: "${task.id}", historyLength: -1 }, expect: *refused }
---
id: input/history-of-wrong-type
title: A historyLength that is no number is refused
versions: ["0.3", "1.0"]
requires: [json]
steps:
  - given: task
  - call: GetTask
    params: { id: "${task.id}", historyLength: many }
    expect: { rule: input.types, error: Invalid }
---
id: input/page-size-out-of-range
title: A pageSize outside 1 to 100 is refused
covers: [input.internal-error, input.error-code]
steps:
  - { call: ListTasks, params: { pageSize: -1 }, expect: &refused { rule: input.values, error: Invalid } }
  - { call: ListTasks, params: { pageSize: 0 }, expect: *refused }
  - { call: ListTasks, params: { pageSize: 101 }, expect: *refused }
---
id: input/made-up-page-token
title: A page token that the agent never issued is refused
covers: [input.internal-error]
steps:
  - call: ListTasks
    params: { pageToken: "not*a*token", pageSize: 1 }
    expect: { rule: input.values, error: Invalid }
---
id: input/unknown-status
title: An unknown state as a filter is refused
requires: [json]
steps:
  - call: ListTasks
    params: { status: TASK_STATE_DAYDREAMING, pageSize: 1 }
    expect: { rule: input.values, error: Invalid }
---
id: input/filters-of-wrong-type
title: List parameters of the wrong type are refused
requires: [json]
covers: [input.internal-error]
steps:
  - { call: ListTasks, params: { pageSize: several }, expect: &refused { rule: input.types, error: Invalid } }
  - { call: ListTasks, params: { statusTimestampAfter: yesterday, pageSize: 1 }, expect: *refused }
  - { call: ListTasks, params: { statusTimestampAfter: 1767225600000, pageSize: 1 }, expect: *refused }
  - { call: ListTasks, params: { includeArtifacts: perhaps, pageSize: 1 }, expect: *refused }
---
id: input/each-wrong-type-on-task
title: No field of a call on a task may have a wrong JSON type
versions: ["0.3", "1.0"]
requires: [json]
covers: [input.internal-error]
steps:
  - call: CancelTask
    vary: type
    params: &unknown { id: "${unknown}" }
    expect: &refused { rule: input.types, error: [Invalid, TaskNotFound] }
  - call: SubscribeToTask
    versions: ["1.0"]
    vary: type
    params: *unknown
    expect: { rule: input.types, error: [Invalid, TaskNotFound, UnsupportedOperation] }
  - given: task
  - { call: GetTask, vary: type, params: { id: "${task.id}" }, expect: *refused }
---
id: input/each-wrong-type-on-list
title: No field of a list may have a wrong JSON type
bindings: [jsonrpc]
covers: [input.internal-error]
steps:
  # An agent that takes these has little to list.
  - { call: ListTasks, vary: type, params: { contextId: "${fresh}", pageSize: 1 }, expect: { rule: input.types, error: Invalid } }
---
id: input/each-wrong-type-on-configs
title: No field of a config operation may have a wrong JSON type
versions: ["0.3", "1.0"]
requires: [json, push]
covers: [input.internal-error]
steps:
  - { given: finished, share: options }
  - call: ListTaskPushNotificationConfigs
    vary: type
    params: { taskId: "${task.id}" }
    # An agent that has no pages need not read their fields.
    expect: { rule: input.types, error: [Invalid, ClientError], or-result: true }
  - call: GetTaskPushNotificationConfig
    vary: type
    params: &config { taskId: "${task.id}", id: "${fresh}" }
    # A finished task may refuse.
    expect: &refused { rule: input.types, error: [Invalid, ClientError] }
  - { call: DeleteTaskPushNotificationConfig, vary: type, params: *config, expect: *refused }
  - webhook: hook
  - call: CreateTaskPushNotificationConfig
    vary: type
    params: { taskId: "${task.id}", id: "${fresh}", url: "${hook.url}" }
    expect: *refused
---
id: input/unknown-parameter
title: An unknown parameter of a read is ignored
versions: ["0.3", "1.0"]
requires: [json]
steps:
  - call: GetTask
    params: { id: "${unknown}", laterField: 1 }
    invalid: true
    expect: { rule: input.unknown-fields, except: [InvalidParams, InvalidRequest] }
---
id: input/config-with-no-url
title: A push config with no URL is refused
versions: ["0.3", "1.0"]
requires: [push]
covers: [input.error-code]
steps:
  - given: cancelable
    share: working-task
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}" }
    while: task
    expect: { rule: input.required, error: Invalid }
  # A finished task would have been refused for that alone.
  - { call: GetTask, params: { id: "${task.id}" }, as: after, skip-on: AnyError }
  - assume: { path: $.after.status.state, matches: SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the check could be made
