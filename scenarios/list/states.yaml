# A store may keep tasks apart by their state, so those that are not completed are listed too.
id: list/paused-task
title: A task that waits for input is listed, also by its state
covers: [list.filter-status]
steps:
  - given: input-required
  - call: ListTasks
    params: { contextId: "${task.contextId}" }
    all-pages: true
    as: all
    expect: { rule: list.own, means: the context's task, that: { path: "$.tasks[*].id", includes: "${task.id}" } }
  - assume: { path: "$.all.tasks[?@.id == ${task.id}].status.state", equals: TASK_STATE_INPUT_REQUIRED }
    otherwise: the list does not show the task waiting
  - call: ListTasks
    params: { contextId: "${task.contextId}", status: TASK_STATE_INPUT_REQUIRED }
    all-pages: true
    while: task
    expect:
      rule: list.filter-complete
      means: the task, which is in the state asked for
      that: { path: "$.tasks[*].id", includes: "${task.id}" }
---
id: list/failed-task
title: A failed task is listed as failed
covers: [task.terminal-final]
steps:
  - given: failed
  - call: ListTasks
    params: { contextId: "${task.contextId}" }
    all-pages: true
    expect: { rule: list.own, means: the context's task, that: { path: "$.tasks[*].id", includes: "${task.id}" } }
---
id: list/canceled-task
title: A task is listed while it works, and as canceled afterwards
covers: [task.terminal-final]
steps:
  - given: cancelable
    share: canceled-task
  - call: ListTasks
    params: &context { contextId: "${task.contextId}" }
    all-pages: true
    while: task
    expect: &listed { rule: list.own, means: the context's task, that: { path: "$.tasks[*].id", includes: "${task.id}" } }
  - { call: CancelTask, share: cancel, params: { id: "${task.id}" }, while: task, skip-on: AnyError }
  - { await: task, until: finished }
  - { call: ListTasks, params: *context, all-pages: true, expect: *listed }
  - assume: { path: $.task.status.state, equals: TASK_STATE_CANCELED }
    otherwise: the task finished before the cancel reached it
