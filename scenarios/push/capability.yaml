id: push/unknown-task
title: The config operations are there, and know no unknown task
versions: ["0.3", "1.0"]
requires: [push]
steps:
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${unknown}", id: "${fresh}" }
    expect: &not-found
      - { rule: push.offered, except: [PushNotificationNotSupported, UnsupportedOperation] }
      - { rule: push.unknown-task, error: TaskNotFound }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${unknown}" }, expect: *not-found }
  - { call: DeleteTaskPushNotificationConfig, params: *config, expect: *not-found }
---
id: push/create-for-unknown-task
title: An unknown task takes no config
versions: ["0.3", "1.0"]
requires: [push]
steps:
  - webhook: hook
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${unknown}", url: "${hook.url}" }
    skip-on: [InvalidParams, Denied]
    expect:
      - { rule: push.offered, except: [PushNotificationNotSupported, UnsupportedOperation] }
      - { rule: push.unknown-task, error: TaskNotFound }
---
id: push/not-offered
title: An agent that does not offer push notifications refuses their operations
versions: ["0.3", "1.0"]
unless: [push]
steps:
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${unknown}", id: "${fresh}" }
    expect: &refused
      - { rule: push.not-offered, error: [PushNotificationNotSupported, TaskNotFound], versions: ["1.0"] }
      - { rule: push.not-offered, error: ClientError, versions: ["0.3"] }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${unknown}" }, expect: *refused }
  - { call: DeleteTaskPushNotificationConfig, params: *config, expect: *refused }
---
id: push/not-offered-on-a-task
title: An agent that does not offer push notifications takes no config for its task
versions: ["0.3", "1.0"]
unless: [push]
covers: [error.status-1-0-0]
steps:
  - given: task
    share: options
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${task.id}", id: "${fresh}" }
    expect: &refused
      - { rule: push.not-offered, error: PushNotificationNotSupported, versions: ["1.0"] }
      - { rule: push.not-offered, error: ClientError, versions: ["0.3"] }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${task.id}" }, expect: *refused }
  - { call: DeleteTaskPushNotificationConfig, params: *config, expect: *refused }
  - webhook: hook
  - { call: CreateTaskPushNotificationConfig, params: { taskId: "${task.id}", url: "${hook.url}" }, expect: *refused }
