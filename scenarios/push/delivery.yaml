id: push/delivery-for-blocking-send
title: A webhook that comes with a message is called, with its credentials
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.delivered, push.delivered-to-loopback, push.final-state, push.payload,
  push.media-type, push.authentication, push.own-task, task.terminal-final, send.valid-options,
  push.token]
steps:
  - webhook: hook
  - given: task
    share: options
    skip-on: Denied
    params:
      configuration:
        taskPushNotificationConfig:
          url: "${hook.url}"
          token: "${fresh}"
          authentication: { scheme: Bearer, credentials: "${fresh}" }
  - await: hook
---
id: push/delivery-for-non-blocking-send
title: A webhook is called for a send that did not wait
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.delivered, push.delivered-to-loopback, push.authentication]
steps:
  - webhook: hook
    share: canceled-task
  - given: task
    share: canceled-task
    skip-on: Denied
    params:
      configuration:
        returnImmediately: true
        taskPushNotificationConfig:
          url: "${hook.url}"
          authentication: { scheme: Basic, credentials: dGNrOmNoZWNr }
  - await: task
  - await: hook
---
id: push/delivery-for-streaming-send
title: A webhook is called for a send that streams
versions: ["0.3", "1.0"]
requires: [push, streaming]
covers: [push.delivered, push.delivered-to-loopback]
steps:
  - webhook: hook
  - call: SendStreamingMessage
    share: stream
    behaviour: streamed
    params: { configuration: { taskPushNotificationConfig: { url: "${hook.url}", token: "${fresh}" } } }
    skip-on: [ClientError, Denied]
    as: stream
  - assume: { path: $.stream.task.status.state, matches: COMPLETED|FAILED|REJECTED|REQUIRED }
    otherwise: the stream did not show its task settled
  - await: hook
---
id: push/delivery-to-created-configs
title: Each config of a task is called, and a deleted one is not
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.delivered, push.delivered-to-loopback, push.final-state, push.authentication]
steps:
  - webhook: deleted
  - webhook: one
  - webhook: other
  - given: working
    share: working-task
  - call: CreateTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${fresh}", url: "${deleted.url}" }
    skip-on: AnyError
    as: doomed
  - call: CreateTaskPushNotificationConfig
    params:
      taskId: "${task.id}"
      id: "${fresh}"
      url: "${one.url}"
      authentication: { scheme: Bearer, credentials: "${fresh}" }
    skip-on: AnyError
  - call: DeleteTaskPushNotificationConfig
    params: { taskId: "${task.id}", id: "${doomed.id}" }
    skip-on: AnyError
  # If this one hears of the task's end, the delete came before that.
  - call: CreateTaskPushNotificationConfig
    params:
      taskId: "${task.id}"
      id: "${fresh}"
      url: "${other.url}"
      authentication: { scheme: Bearer, credentials: "${fresh}" }
    skip-on: AnyError
  - { call: GetTask, params: { id: "${task.id}" }, as: now }
  - assume: { path: $.now.status.state, one-of: [TASK_STATE_SUBMITTED, TASK_STATE_WORKING] }
    otherwise: the task finished before its configs were in place
  - await: task
  - await: one
  - await: other
  - assume: { path: "$.other.deliveries[*].*.status.state", includes: "${task.status.state}" }
    otherwise: no webhook heard of the task's end
  - expect:
      rule: push.deleted
      means: no word of the task's end to the deleted config
      that: { path: "$.deleted.deliveries[*].*.status.state", excludes: "${task.status.state}" }
---
id: push/delivery-across-turns
title: A config outlasts a pause, and hears of the task's end
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.delivered, push.delivered-to-loopback, push.final-state]
steps:
  - webhook: hook
  - given: input-required
    share: question
    params: { configuration: { taskPushNotificationConfig: { url: "${hook.url}" } } }
    skip-on: Denied
  - call: ListTaskPushNotificationConfigs
    params: { taskId: "${task.id}" }
    while: task
    expect: { rule: push.listed, means: the message's config, that: { path: "$.configs[*].url", equals: "${hook.url}" } }
  - { call: SendMessage, share: answer, behaviour: answer, params: { message: { taskId: "${task.id}" } }, as: answered }
  - assume: { path: $.answered.task.status.state, matches: COMPLETED|FAILED|REJECTED }
    otherwise: the answer did not end the task
  - { await: hook, until: finished }
---
id: push/delivery-of-a-pause
title: A webhook hears that its task waits for input
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.final-state]
steps:
  - webhook: hook
  - given: input-required
    share: paused-task
    params: { configuration: { taskPushNotificationConfig: { url: "${hook.url}" } } }
    skip-on: Denied
  - await: hook
---
id: push/delivery-of-a-cancel
title: A webhook hears that its task was canceled
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.final-state]
steps:
  - webhook: hook
    share: canceled-task
  - given: cancelable
    share: canceled-task
    params: { configuration: { taskPushNotificationConfig: { url: "${hook.url}" } } }
    skip-on: Denied
  - { call: CancelTask, share: cancel, params: { id: "${task.id}" }, while: task, skip-on: AnyError }
  - { await: task, until: finished }
  - assume: { path: $.task.status.state, equals: TASK_STATE_CANCELED }
    otherwise: the task was not canceled
  - { await: hook, until: finished }
---
id: push/delivery-of-a-failure
title: A webhook hears that its task failed
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.final-state]
steps:
  - webhook: hook
  - given: failed
    params: { configuration: { taskPushNotificationConfig: { url: "${hook.url}" } } }
    skip-on: Denied
  - await: hook
---
id: push/delivery-for-an-answer
title: A webhook that comes with an answer is called
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.delivered, push.delivered-to-loopback]
steps:
  - webhook: hook
  - given: input-required
  - call: SendMessage
    behaviour: answer
    params:
      message: { taskId: "${task.id}" }
      configuration: { taskPushNotificationConfig: { url: "${hook.url}" } }
    skip-on: AnyError
    as: answered
  - assume: { path: $.answered.task.status.state, matches: COMPLETED|FAILED|REJECTED }
    otherwise: the answer did not end the task
  - { await: hook, until: finished }
---
id: push/delivery-with-a-query
title: A webhook is called with the query of its URL
versions: ["0.3", "1.0"]
requires: [push]
covers: [push.url-kept]
steps:
  - webhook: hook
  - assume: { path: $.hook.url, matches: "^[^?]*$" }
    otherwise: the webhook URL has a query of its own
  - given: task
    share: working-task
    params: { configuration: { taskPushNotificationConfig: { id: "${fresh}", url: "${hook.url}?tck=a%26b" } } }
    skip-on: Denied
  - await: hook
