# What `a2a-tck snapshot` records unless told otherwise. Nothing here may race: a task is finished
# or waits for input whenever a call reaches it. A refusal is recorded like any other reply.
id: wire/agent-card
bindings: [card]
steps:
  - call: GetAgentCard
---
id: wire/extended-card
steps:
  - { call: GetExtendedAgentCard, skip-on: Denied }
---
id: wire/send
steps:
  - call: SendMessage
---
id: wire/stream
steps:
  - call: SendStreamingMessage
---
id: wire/read
steps:
  - given: task
  # Such a task may go on at any moment.
  - assume: { path: $.task.status.state, excludes: TASK_STATE_AUTH_REQUIRED }
  - { call: GetTask, params: { id: "${task.id}" } }
  - { call: GetTask, params: { id: "${task.id}", historyLength: 0 } }
  - { call: ListTasks, params: { contextId: "${task.contextId}" } }
---
id: wire/finished-task
steps:
  - given: finished
  - { call: CancelTask, params: { id: "${task.id}" } }
  - { call: SubscribeToTask, params: { id: "${task.id}" } }
---
id: wire/unknown-task
steps:
  - { call: GetTask, params: { id: "${unknown}" } }
  - { call: CancelTask, params: { id: "${unknown}" } }
  - { call: SubscribeToTask, params: { id: "${unknown}" } }
---
id: wire/cancel
steps:
  - given: input-required
  - { call: CancelTask, params: { id: "${task.id}" } }
---
id: wire/subscribe
requires: [streaming]
steps:
  - given: input-required
  - { open: SubscribeToTask, params: { id: "${task.id}" }, as: subscriber }
  - { call: SendMessage, behaviour: answer, params: { message: { taskId: "${task.id}" } }, as: answered }
  - assume: { path: $.answered.task.status.state, matches: COMPLETED|FAILED|REJECTED }
  - await: subscriber
---
id: wire/push-config
steps:
  - webhook: hook
  - given: task
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", url: "${hook.url}", token: "${fresh}" }
    as: config
  - { call: GetTaskPushNotificationConfig, params: &config { taskId: "${task.id}", id: "${config.id}" } }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${task.id}" } }
  - { call: DeleteTaskPushNotificationConfig, params: *config }
