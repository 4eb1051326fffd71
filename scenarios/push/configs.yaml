# A finished task may refuse or drop configs, so each mismatch counts only `while` it is live.
id: push/config-life
title: A config is created, read, listed and deleted
versions: ["0.3", "1.0"]
requires: [push]
covers: [jsonrpc.envelope, schema.type, push.config-id, schema.required]
steps:
  - webhook: hook
  - given: cancelable
    share: working-task
  - call: CreateTaskPushNotificationConfig
    params:
      taskId: "${task.id}"
      id: "${fresh}"
      url: "${hook.url}"
      token: "${fresh}"
    while: task
    skip-on: [ClientError, Denied]
    as: created
    expect: [{ rule: push.create, except: TaskNotFound }, { rule: push.create }]
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${task.id}", id: "${created.id}" }
    while: task
    expect: { rule: push.config-kept, that: { path: $.url, equals: "${hook.url}" } }
  - call: GetTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}" }
    while: task
    expect:
      - { rule: push.unknown-config, error: [TaskNotFound, InvalidParams], versions: ["1.0"] }
      - { rule: push.unknown-config, error: AnyError, versions: ["0.3"] }
  - call: ListTaskPushNotificationConfigs
    params: &task { taskId: "${task.id}" }
    all-pages: true
    while: task
    expect: { rule: push.listed, that: { path: "$.configs[*].id", includes: "${created.id}" } }
  - { call: DeleteTaskPushNotificationConfig, params: *config, while: task, expect: { rule: push.deleted } }
  - call: ListTaskPushNotificationConfigs
    params: *task
    while: task
    expect:
      - { rule: push.listed }
      - { rule: push.deleted, that: { path: "$.configs[*].id", excludes: "${created.id}" } }
  - call: GetTaskPushNotificationConfig
    params: *config
    while: task
    expect: { rule: push.deleted, error: AnyError }
  - call: DeleteTaskPushNotificationConfig
    versions: ["1.0"]
    params: *config
    while: task
    expect:
      - { rule: push.delete-repeat, error: TaskNotFound, or-result: true }
      - { rule: push.delete-idempotent }
  # The URL was acceptable above, so a refusal is about the credentials.
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}", url: "${hook.url}", authentication: { scheme: Bearer, credentials: "${fresh}" } }
    while: task
    expect: { rule: push.takes-credentials }
---
id: push/credentials-on-finished-task
title: An agent that takes a config for a finished task takes one with credentials too
versions: ["0.3", "1.0"]
requires: [push]
steps:
  - { given: finished, share: options }
  - webhook: hook
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}", url: "${hook.url}" }
    skip-on: AnyError
    as: plain
  - { call: DeleteTaskPushNotificationConfig, params: { taskId: "${task.id}", id: "${plain.id}" } }
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}", url: "${hook.url}", authentication: { scheme: Bearer, credentials: "${fresh}" } }
    skip-on: TaskNotFound
    expect: { rule: push.takes-credentials }
---
id: push/several-configs
title: Configs with no id each get their own, and deleting one leaves the other
requires: [push]
covers: [push.config-id]
steps:
  - webhook: one
  - webhook: other
  - given: cancelable
    share: working-task
  # This shows that the URL is acceptable, so that a refusal of the next is about the id.
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}", url: "${one.url}" }
    skip-on: [ClientError, Denied]
    as: named
  - { call: DeleteTaskPushNotificationConfig, params: { taskId: "${task.id}", id: "${named.id}" } }
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", url: "${one.url}" }
    while: task
    as: first
    expect: { rule: push.create }
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", url: "${other.url}" }
    skip-on: [ClientError, Denied]
    as: second
  - call: ListTaskPushNotificationConfigs
    params: { taskId: "${task.id}" }
    all-pages: true
    while: task
    as: both
    expect:
      rule: push.listed
      means: both configs that were created with no id
      that: &both
        - { path: "$.configs[*].url", includes: "${one.url}" }
        - { path: "$.configs[*].url", includes: "${other.url}" }
  - assume: { path: "$.both.configs[*]", at-least: 2 }
    otherwise: the task does not have both configs
  - call: ListTaskPushNotificationConfigs
    params: { taskId: "${task.id}", pageSize: 1 }
    all-pages: true
    while: task
    expect:
      - rule: push.paging
        means: a last page with no token, and not with the token of an earlier page
        that: { path: "$.pages[?@ == $.pages[-1] && match(@.nextPageToken, '.+')].nextPageToken", exists: false }
      - { rule: push.paging, means: "on some page, each config that is listed without pageSize", that: *both }
  - call: GetTaskPushNotificationConfig
    params: &kept { taskId: "${task.id}", id: "${second.id}" }
    while: task
    expect: &is-kept { rule: push.config-kept, that: { path: $.url, equals: "${other.url}" } }
  - { call: DeleteTaskPushNotificationConfig, params: { taskId: "${task.id}", id: "${first.id}" } }
  - { call: GetTaskPushNotificationConfig, params: *kept, while: task, expect: *is-kept }
---
id: push/named-configs
title: Configs are kept under the client's ids, and setting one again replaces it
versions: ["0.3"]
requires: [push]
steps:
  - webhook: one
  - webhook: other
  - given: cancelable
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "first-${run}", url: "${one.url}" }
    skip-on: [ClientError, Denied]
    as: first
  - assume: { path: $.first.id, equals: "first-${run}" }
    otherwise: the agent gives configs ids of its own
  - raw: { body: { jsonrpc: "2.0", id: "${interface.requestId}", method: GetTaskPushNotificationConfig, params: { id: "${task.id}" } } }
    while: task
    skip-on: MethodNotFound
    expect: { rule: push.config-by-task }
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "first-${run}", url: "${other.url}" }
    while: task
    expect: { rule: push.updated }
  - call: ListTaskPushNotificationConfigs
    params: &task { taskId: "${task.id}" }
    while: task
    expect: { rule: push.updated, means: only the config as it was set last, that: { path: "$.configs[*].url", equals: "${other.url}" } }
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "second-${run}", url: "${one.url}" }
    skip-on: [ClientError, Denied]
  - call: ListTaskPushNotificationConfigs
    params: *task
    while: task
    as: both
    expect: { rule: push.listed, means: both configs, that: { path: "$.configs[*]", at-least: 2 } }
  - assume: { path: "$.both.configs[*]", at-least: 2 }
    otherwise: the task does not have both configs
  - call: GetTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "second-${run}" }
    while: task
    expect: { rule: push.config-kept }
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", url: "${one.url}" }
    while: task
    expect: { rule: push.create }
---
id: push/no-config
title: A task that was given no config has none
versions: ["0.3", "1.0"]
requires: [push]
steps:
  - given: task
  - call: GetTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}" }
    # A finished task may refuse.
    skip-on: [UnsupportedOperation, PushNotificationNotSupported]
    expect:
      - { rule: push.unknown-config, error: TaskNotFound, versions: ["1.0"] }
      - { rule: push.unknown-config, error: AnyError, versions: ["0.3"] }
  - call: ListTaskPushNotificationConfigs
    params: { taskId: "${task.id}" }
    skip-on: [ClientError, Denied]
    expect:
      - { rule: push.listed }
      - { rule: push.none-invented, that: { path: "$.configs[*]", exists: false } }
---
id: push/inline-config
title: A config that comes with the message is stored
versions: ["0.3", "1.0"]
requires: [push]
steps:
  - webhook: hook
    share: canceled-task
  - given: cancelable
    share: canceled-task
    params: { configuration: { taskPushNotificationConfig: { url: "${hook.url}" } } }
    skip-on: Denied
  - call: ListTaskPushNotificationConfigs
    params: { taskId: "${task.id}" }
    while: task
    expect: { rule: push.listed, means: the message's config, that: { path: "$.configs[*].url", includes: "${hook.url}" } }
---
id: push/two-tasks
title: A config belongs to its own task alone
versions: ["0.3", "1.0"]
requires: [push]
steps:
  - webhook: hook
  - { given: cancelable, share: canceled-task, as: other }
  - { given: cancelable, share: working-task, as: owner }
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${owner.id}", id: "${fresh}", url: "${hook.url}" }
    skip-on: AnyError
    as: config
  - { call: GetTaskPushNotificationConfig, params: &own { taskId: "${owner.id}", id: "${config.id}" }, as: before }
  - assume: { path: $.before.url, equals: "${hook.url}" }
    otherwise: the config cannot be read back
  - call: GetTaskPushNotificationConfig
    params: &foreign { taskId: "${other.id}", id: "${config.id}" }
    expect: { rule: push.per-task, error: AnyError }
  - call: DeleteTaskPushNotificationConfig
    params: *foreign
    expect: &any-answer { rule: push.per-task, error: AnyError, or-result: true }
  - { call: GetTaskPushNotificationConfig, params: *own, while: owner, expect: &kept { rule: push.per-task } }
  # An agent may refuse an id that it has seen, but not take it from the first task.
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${other.id}", id: "${config.id}", url: "${hook.url}" }
    expect: *any-answer
  - { call: GetTaskPushNotificationConfig, params: *own, while: owner, expect: *kept }
