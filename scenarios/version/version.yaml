# Each request names an unknown task, so an agent that ignores the version does no work for it.
id: version/unsupported
title: An unsupported version is refused on the core operations
covers: [error.status, error.status-1-0-0]
steps:
  - call: GetTask
    params: &task { id: "${unknown}" }
    headers: &future { A2A-Version: "99.0" }
    expect: &refused { rule: version.unsupported, error: VersionNotSupported }
  - { call: ListTasks, params: { pageSize: 1 }, headers: *future, expect: *refused }
  - { call: CancelTask, params: *task, headers: *future, expect: *refused }
  - call: GetExtendedAgentCard
    headers: *future
    expect: { rule: version.unsupported, error: AnyError }
  - { call: SendMessage, params: { message: { taskId: "${unknown}" } }, headers: *future, expect: *refused }
---
id: version/unsupported-on-streams
title: An unsupported version is refused on the streaming operations
requires: [streaming]
covers: [rest.stream-error]
steps:
  - call: SubscribeToTask
    params: { id: "${unknown}" }
    headers: &future { A2A-Version: "99.0" }
    expect: &refused { rule: version.unsupported, error: VersionNotSupported }
  - call: SendStreamingMessage
    params: { message: { taskId: "${unknown}" } }
    headers: *future
    expect: *refused
---
id: version/unsupported-on-push
title: An unsupported version is refused on the config operations
requires: [push]
steps:
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${unknown}", id: "${fresh}" }
    headers: &future { A2A-Version: "99.0" }
    expect: &refused { rule: version.unsupported, error: VersionNotSupported }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${unknown}" }, headers: *future, expect: *refused }
  - { call: DeleteTaskPushNotificationConfig, params: *config, headers: *future, expect: *refused }
  - webhook: hook
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${unknown}", url: "${hook.url}" }
    headers: *future
    expect: *refused
---
id: version/unsupported-minor
title: The minor number counts
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    headers: { A2A-Version: "1.99" }
    expect: { rule: version.unsupported, error: VersionNotSupported }
---
id: version/malformed
title: A version that is no number is refused
covers: [input.internal-error]
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    headers: { A2A-Version: abc }
    invalid: true
    expect: { rule: version.unsupported, error: [VersionNotSupported, InvalidParams, InvalidRequest, MethodNotFound] }
---
# An agent that does speak 0.3 without saying so knows no method of this name.
id: version/missing
title: A request with no version is one of 0.3
unless: [legacy-interface]
steps:
  - call: ListTasks
    params: { pageSize: 1 }
    headers: { A2A-Version: null }
    expect: &refused { rule: version.missing, error: [VersionNotSupported, MethodNotFound] }
  - { call: ListTasks, params: { pageSize: 1 }, headers: { A2A-Version: "" }, expect: *refused }
---
id: version/patch
title: A patch number does not count
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    headers: { A2A-Version: "${interface.version}.1" }
    expect: { rule: version.patch, except: [VersionNotSupported, Internal] }
---
id: version/query-parameter
title: The version may be given in the URL
bindings: [jsonrpc, rest]
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    headers: { A2A-Version: null }
    query: { A2A-Version: "${interface.version}" }
    expect: { rule: version.query, except: [VersionNotSupported, MethodNotFound, Internal] }
---
id: version/same-task
title: A task that the other protocol version knows reads the same there
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
requires: [other-version]
covers: [version.same-task]
steps:
  - given: finished
  - { call: GetTask, params: &task { id: "${task.id}" }, skip-on: AnyError }
  # The versions need not share their tasks.
  - { call: GetTask, params: *task, in-other-version: true, skip-on: AnyError }
  - { call: GetTask, params: *task }
