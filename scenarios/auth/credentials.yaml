id: auth/missing-credentials
title: No message or list is served without credentials
versions: ["0.3", "1.0"]
requires: [security]
unless: [client-certificate]
steps:
  - call: ListTasks
    versions: ["1.0"]
    params: { pageSize: 1 }
    caller: anonymous
    expect: &refused { rule: auth.required, error: AnyError }
  - { call: SendMessage, caller: anonymous, expect: *refused }
  - { call: SendStreamingMessage, caller: anonymous, expect: *refused }
---
id: auth/missing-credentials-on-task
title: A task cannot be read or canceled without credentials
versions: ["0.3", "1.0"]
requires: [security]
unless: [client-certificate]
steps:
  - given: task
    share: options
  - call: GetTask
    params: &task { id: "${task.id}" }
    caller: anonymous
    expect: &refused { rule: auth.required, error: AnyError }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${task.id}" }, caller: anonymous, expect: *refused }
  # To say that the task cannot be canceled, the agent has to have let the caller in.
  - call: CancelTask
    params: *task
    caller: anonymous
    expect: { rule: auth.required, error: AnyError, except: TaskNotCancelable }
---
id: auth/missing-credentials-on-live-task
title: A working task cannot be followed or canceled without credentials
versions: ["0.3", "1.0"]
requires: [security]
unless: [client-certificate]
steps:
  - given: cancelable
    share: working-task
  - call: SubscribeToTask
    params: &task { id: "${task.id}" }
    caller: anonymous
    expect: &refused { rule: auth.required, error: AnyError }
  - { call: CancelTask, params: *task, caller: anonymous, expect: *refused }
  # A finished task would have been refused for that alone.
  - { call: GetTask, params: { id: "${task.id}" }, as: after, skip-on: AnyError }
  - assume: { path: $.after.status.state, matches: SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the check could be made
---
id: auth/missing-credentials-on-push
title: A push config cannot be made, read or deleted without credentials
versions: ["0.3", "1.0"]
requires: [security, push]
unless: [client-certificate]
steps:
  - webhook: hook
  - given: cancelable
    share: working-task
  - call: CreateTaskPushNotificationConfig
    params: &new { taskId: "${task.id}", url: "${hook.url}" }
    caller: anonymous
    expect: &refused { rule: auth.required, error: AnyError }
  - { call: CreateTaskPushNotificationConfig, params: *new, skip-on: AnyError, as: config }
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${task.id}", id: "${config.id}" }
    caller: anonymous
    expect: *refused
  - { call: DeleteTaskPushNotificationConfig, params: *config, caller: anonymous, expect: *refused }
---
id: auth/wrong-credentials
title: No message or list is served with credentials that nobody issued
versions: ["0.3", "1.0"]
requires: [security]
unless: [client-certificate]
steps:
  - call: ListTasks
    versions: ["1.0"]
    params: { pageSize: 1 }
    caller: wrong
    expect: &refused { rule: auth.verified, error: AnyError }
  - { call: SendMessage, caller: wrong, expect: *refused }
  - { call: SendStreamingMessage, caller: wrong, expect: *refused }
---
id: auth/wrong-credentials-on-task
title: A task cannot be read or canceled with credentials that nobody issued
versions: ["0.3", "1.0"]
requires: [security]
unless: [client-certificate]
steps:
  - given: task
    share: options
  - call: GetTask
    params: &task { id: "${task.id}" }
    caller: wrong
    expect: &refused { rule: auth.verified, error: AnyError }
  - { call: ListTaskPushNotificationConfigs, params: { taskId: "${task.id}" }, caller: wrong, expect: *refused }
  # To say that the task cannot be canceled, the agent has to have let the caller in.
  - call: CancelTask
    params: *task
    caller: wrong
    expect: { rule: auth.verified, error: AnyError, except: TaskNotCancelable }
---
id: auth/wrong-credentials-on-live-task
title: A working task cannot be followed or canceled with credentials that nobody issued
versions: ["0.3", "1.0"]
requires: [security]
unless: [client-certificate]
steps:
  - given: cancelable
    share: working-task
  - call: SubscribeToTask
    params: &task { id: "${task.id}" }
    caller: wrong
    expect: &refused { rule: auth.verified, error: AnyError }
  - { call: CancelTask, params: *task, caller: wrong, expect: *refused }
  # A finished task would have been refused for that alone.
  - { call: GetTask, params: { id: "${task.id}" }, as: after, skip-on: AnyError }
  - assume: { path: $.after.status.state, matches: SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the check could be made
---
id: auth/wrong-credentials-on-push
title: A push config cannot be made, read or deleted with credentials that nobody issued
versions: ["0.3", "1.0"]
requires: [security, push]
unless: [client-certificate]
steps:
  - webhook: hook
  - given: cancelable
    share: working-task
  - call: CreateTaskPushNotificationConfig
    params: &new { taskId: "${task.id}", url: "${hook.url}" }
    caller: wrong
    expect: &refused { rule: auth.verified, error: AnyError }
  - { call: CreateTaskPushNotificationConfig, params: *new, skip-on: AnyError, as: config }
  - call: GetTaskPushNotificationConfig
    params: &config { taskId: "${task.id}", id: "${config.id}" }
    caller: wrong
    expect: *refused
  - { call: DeleteTaskPushNotificationConfig, params: *config, caller: wrong, expect: *refused }
---
id: auth/each-alternative
title: Each of the card's ways to sign in works by itself
versions: ["0.3", "1.0"]
requires: [security]
steps:
  - call: GetTask
    vary: credentials
    params: { id: "${unknown}" }
    expect: { rule: auth.alternatives, except: Denied }
---
id: auth/status
title: Missing credentials get the status for that
bindings: [rest, grpc]
requires: [security]
unless: [client-certificate]
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    caller: anonymous
    expect: { rule: auth.status, error: Denied }
---
id: auth/challenge
title: A refusal names the scheme to use
bindings: [rest]
requires: [security]
unless: [client-certificate]
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    caller: anonymous
    expect: { rule: auth.challenge, that: { header: www-authenticate, exists: true } }
---
id: auth/status-on-jsonrpc
title: Missing credentials get the HTTP status for that, and a challenge
versions: ["0.3"]
requires: [security]
unless: [client-certificate]
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    caller: anonymous
    expect:
      - { rule: auth.status, error: Denied }
      - { rule: auth.challenge, that: { header: www-authenticate, exists: true } }
---
id: auth/missing-credentials-on-subscribe
title: A stranger is not told that a task is too late to follow
requires: [security, streaming]
unless: [client-certificate]
steps:
  - given: finished
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    caller: anonymous
    expect: { rule: auth.required, error: AnyError, except: UnsupportedOperation }
---
id: auth/wrong-credentials-on-subscribe
title: A stranger is not told that a task is too late to follow
requires: [security, streaming]
unless: [client-certificate]
steps:
  - given: finished
  - call: SubscribeToTask
    params: { id: "${task.id}" }
    caller: wrong
    expect: { rule: auth.verified, error: AnyError, except: UnsupportedOperation }
