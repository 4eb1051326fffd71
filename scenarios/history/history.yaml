id: history/get
title: GetTask keeps to historyLength
versions: ["0.3", "1.0"]
covers: [history.bound, history.omitted, history.recent, history.kept, history.content]
steps:
  - given: task
  - call: GetTask
    params: { id: "${task.id}" }
    as: whole
    expect: { rule: get.known }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 0 }
    expect:
      - { rule: get.known, versions: ["1.0"] }
      - { rule: get.known, error: InvalidParams, or-result: true, versions: ["0.3"] }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 1 }
    expect: { rule: get.known }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 100 }
    expect: { rule: get.known }
  - { call: GetTask, params: { id: "${task.id}" } }
  - assume: { path: "$.whole.history[*]", exists: true }
    otherwise: the task has no history to cut
---
id: history/list
title: ListTasks keeps to historyLength
covers: [history.bound, history.omitted, history.kept]
steps:
  - given: task
  - { call: GetTask, params: { id: "${task.id}" }, as: before }
  - call: ListTasks
    params: { contextId: "${task.contextId}", historyLength: 0 }
    expect: { rule: list.works }
  - call: ListTasks
    params: { contextId: "${task.contextId}", historyLength: 1 }
    expect: { rule: list.works }
  - { call: GetTask, params: { id: "${task.id}" }, as: whole, skip-on: AnyError }
  - assume: { path: "$.whole.history[*]", exists: true }
    otherwise: the task has no history to cut
---
id: history/send
title: A send keeps to historyLength
covers: [history.bound, history.omitted]
steps:
  - call: SendMessage
    share: options
    behaviour: task
    params: { configuration: { historyLength: 0 } }
    as: sent
    expect: { rule: send.accepted }
  - { call: GetTask, params: { id: "${sent.task.id}" }, as: whole, skip-on: AnyError }
  - assume: { path: "$.whole.history[*]", exists: true }
    otherwise: the task has no history to cut
---
id: history/stream
title: A streaming send keeps to historyLength
requires: [streaming]
covers: [history.bound, history.omitted]
steps:
  - call: SendStreamingMessage
    share: stream
    behaviour: streamed
    params: { configuration: { historyLength: 0 } }
    as: sent
    expect: { rule: stream.offered }
  - { call: GetTask, params: { id: "${sent.task.id}" }, as: whole, skip-on: AnyError }
  - assume: { path: "$.whole.history[*]", exists: true }
    otherwise: the task has no history to cut
---
id: history/several-turns
title: A long history is cut to its most recent messages, in every operation
versions: ["0.3", "1.0"]
covers: [history.bound, history.recent, history.kept, history.content, message.own-id]
steps:
  - given: input-required
  - call: SendMessage
    behaviour: another-turn
    params: { message: { taskId: "${task.id}" }, configuration: { historyLength: 1 } }
    expect: { rule: turn.accepted }
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}" }, configuration: { historyLength: 2 } }
    expect: { rule: turn.accepted }
  - call: GetTask
    params: { id: "${task.id}" }
    as: whole
  - call: GetTask
    params: { id: "${task.id}", historyLength: 1 }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 2 }
  - call: ListTasks
    versions: ["1.0"]
    params: { contextId: "${task.contextId}", historyLength: 2 }
  - { call: GetTask, params: { id: "${task.id}" } }
  - assume: { path: "$.whole.history[*]", at-least: 2 }
    otherwise: the task has no history to cut
---
id: history/other-context
title: A task's history has nothing of a task in another context
versions: ["0.3", "1.0"]
steps:
  - { given: task, share: first, as: earlier }
  - { given: cancelable, share: canceled-task }
  - assume: { path: $.task.contextId, excludes: "${earlier.contextId}" }
    otherwise: the two tasks have one context
  # Short ids may be numbered within each task.
  - assume: { path: "$.earlier.history[?@.role == 'ROLE_USER'].messageId", matches: ".{16}" }
    otherwise: the history does not show the message under its id
  - call: GetTask
    params: { id: "${task.id}" }
    skip-on: AnyError
    expect:
      rule: history.own
      means: no message that was sent in another context
      that: { path: "$.history[*].messageId", excludes: "${earlier.history[?@.role == 'ROLE_USER'].messageId}" }
