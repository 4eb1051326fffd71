# What `a2a-tck snapshot` records unless told otherwise. Nothing here may race: a task is finished
# or waits for input whenever a call reaches it. A refusal is recorded like any other reply.
id: wire/agent-card
versions: ["0.3", "1.0"]
bindings: [card]
steps:
  - call: GetAgentCard
---
id: wire/extended-card
versions: ["0.3", "1.0"]
steps:
  - { call: GetExtendedAgentCard, skip-on: Denied }
---
id: wire/send
versions: ["0.3", "1.0"]
steps:
  - call: SendMessage
---
id: wire/stream
versions: ["0.3", "1.0"]
steps:
  - call: SendStreamingMessage
---
id: wire/read
versions: ["0.3", "1.0"]
steps:
  - given: task
  # Such a task may go on at any moment.
  - assume: { path: $.task.status.state, excludes: TASK_STATE_AUTH_REQUIRED }
  - { call: GetTask, params: { id: "${task.id}" } }
  - { call: GetTask, params: { id: "${task.id}", historyLength: 0 }, versions: ["1.0"] }
  - { call: ListTasks, params: { contextId: "${task.contextId}" }, versions: ["1.0"] }
---
id: wire/finished-task
versions: ["0.3", "1.0"]
steps:
  - given: finished
  - { call: CancelTask, params: { id: "${task.id}" } }
  - { call: SubscribeToTask, params: { id: "${task.id}" } }
---
id: wire/unknown-task
versions: ["0.3", "1.0"]
steps:
  - { call: GetTask, params: { id: "${unknown}" } }
  - { call: CancelTask, params: { id: "${unknown}" } }
  - { call: SubscribeToTask, params: { id: "${unknown}" } }
---
id: wire/cancel
versions: ["0.3", "1.0"]
steps:
  - given: input-required
  - { call: CancelTask, params: { id: "${task.id}" } }
---
id: wire/subscribe
versions: ["0.3", "1.0"]
requires: [streaming]
steps:
  - given: input-required
  - { open: SubscribeToTask, params: { id: "${task.id}" }, as: subscriber }
  - { call: SendMessage, behaviour: answer, params: { message: { taskId: "${task.id}" } }, as: answered }
  - assume: { path: $.answered.task.status.state, matches: COMPLETED|FAILED|REJECTED }
  - await: subscriber
---
id: wire/push-config
versions: ["0.3", "1.0"]
steps:
  - webhook: hook
  - given: task
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", url: "${hook.url}", token: "${fresh}" }
    as: config
  - { call: GetTaskPushNotificationConfig, params: &config { taskId: "${task.id}", id: "${config.id}" } }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${task.id}" } }
  - { call: DeleteTaskPushNotificationConfig, params: *config }
