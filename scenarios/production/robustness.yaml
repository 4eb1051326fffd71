id: production/resumed-stream
title: Last-Event-ID resumes a stream where it broke off
profile: production
bindings: [jsonrpc, rest]
requires: [streaming]
covers: [production.resume]
steps:
  - { open: SendStreamingMessage, behaviour: working, as: whole }
  - { await: whole, until: update }
  - expect: { rule: production.resume, means: an SSE id on each event, that: { path: "$.whole.eventIds[0]", matches: . } }
  - open: SubscribeToTask
    params: { id: "${whole.task.id}" }
    headers: { Last-Event-ID: "${whole.eventIds[0]}" }
    as: resumed
    while: whole
    expect: { rule: production.resume }
  - await: whole
  - await: resumed
  # The stream that never broke shows what the resumed one has to get after the first event.
  - expect:
      rule: production.resume
      means: the updates that the unbroken stream got after that event
      that: { path: "$['whole','resumed'].updates", alike: 2 }
---
id: production/cursor-under-writes
title: A page token is not thrown off by a new task
profile: production
steps:
  - { given: finished, as: first }
  - { given: finished, as: second, params: &together { message: { contextId: "${first.contextId}" } } }
  - { call: ListTasks, params: { contextId: "${first.contextId}", pageSize: 1 }, as: page }
  - assume: { path: "$.page.tasks[*].id", equals: "${second.id}" }
    otherwise: the first page is not the latest task
  - { call: SendMessage, behaviour: finished, params: *together }
  - call: ListTasks
    params: { contextId: "${first.contextId}", pageSize: 1, pageToken: "${page.nextPageToken}" }
    all-pages: true
    expect: { rule: production.stable-cursor, that: { path: "$.tasks[*].id", equals: "${first.id}" } }
---
id: production/credentials-first-on-jsonrpc
title: A stranger's malformed request is refused for its credentials
versions: ["0.3", "1.0"]
profile: production
bindings: [jsonrpc]
requires: [security]
unless: [client-certificate]
steps:
  - raw: { body: '{"jsonrpc": ' }
    caller: wrong
    expect: { rule: production.auth-first, error: AnyError, except: [JsonParse, InvalidRequest, InvalidParams] }
---
id: production/credentials-first-on-rest
title: A stranger's malformed request is refused for its credentials
profile: production
bindings: [rest]
requires: [security]
unless: [client-certificate]
steps:
  - raw: { path: "/message:send", body: '{"message": ' }
    caller: wrong
    expect: { rule: production.auth-first, error: Denied }
---
id: production/credentials-first-on-grpc
title: A stranger's malformed request is refused for its credentials
profile: production
bindings: [grpc]
requires: [security]
unless: [client-certificate]
steps:
  # A string field that claims more bytes than follow
  - raw: { path: /lf.a2a.v1.A2AService/GetTask, body: "\x12\x7f" }
    caller: wrong
    expect: { rule: production.auth-first, error: Denied }
---
id: production/oversized-body-on-jsonrpc
title: An oversized body is refused
versions: ["0.3", "1.0"]
profile: production
bindings: [jsonrpc]
steps:
  - raw: { body: { jsonrpc: "2.0", id: "${interface.requestId}", method: GetTask, params: { id: "${unknown}" } }, padding: 40 }
    invalid: true
    expect: { rule: production.body-limit, error: AnyError, except: TaskNotFound }
---
id: production/oversized-body-on-rest
title: An oversized body is refused
profile: production
bindings: [rest]
steps:
  - raw: { path: "/tasks/${unknown}:cancel", body: {}, padding: 40 }
    invalid: true
    expect: { rule: production.body-limit, error: AnyError, except: TaskNotFound }
---
id: production/private-webhook
title: A webhook on a private address is refused
versions: ["0.3", "1.0"]
profile: production
requires: [push, private-receiver]
steps:
  - webhook: hook
  - call: SendMessage
    params: { configuration: { taskPushNotificationConfig: { url: "${hook.url}" } } }
    expect: &refused { rule: production.private-webhook, error: ClientError }
  - given: cancelable
  - { call: CreateTaskPushNotificationConfig, params: { taskId: "${task.id}", url: "${hook.url}" }, expect: *refused }
  # A finished task would have been refused for that alone.
  - { call: GetTask, params: { id: "${task.id}" }, as: after, skip-on: AnyError }
  - assume: { path: $.after.status.state, matches: SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the check could be made
