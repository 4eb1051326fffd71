id: list/pages
title: Paging yields each task once, in order, with a steady total
covers: [list.order, list.page-size, list.total, list.reported-size, list.filter-context,
  list.artifacts-omitted, list.artifacts-included, history.bound]
steps:
  - { given: finished, share: first, as: first }
  - { given: finished, share: working-task, as: second, params: &together { message: { contextId: "${first.contextId}" } } }
  - { given: finished, share: options, as: third, params: *together }
  - call: ListTasks
    params: { contextId: "${first.contextId}", pageSize: 100, historyLength: 0 }
    all-pages: true
    as: all
    expect:
      - { rule: list.works }
      - rule: list.own
        means: each of the context's three tasks
        that: &all-three
          - { path: "$.tasks[*].id", includes: "${first.id}" }
          - { path: "$.tasks[*].id", includes: "${second.id}" }
          - { path: "$.tasks[*].id", includes: "${third.id}" }
  - assume: { path: "$.all.tasks[*]", count: 3 }
    otherwise: the context's list is not the three tasks
  - call: ListTasks
    params: { contextId: "${first.contextId}", pageSize: 1, historyLength: 0, includeArtifacts: true }
    all-pages: true
    expect: &paged { rule: list.paging, means: each of the three tasks on some page, that: *all-three }
  - call: ListTasks
    params: { contextId: "${first.contextId}", pageSize: 2 }
    all-pages: true
    expect: *paged
---
id: list/order-by-update
title: A task that was updated last comes first, though it was made first
covers: [list.order, list.filter-status]
steps:
  - { given: input-required, as: older }
  - { given: finished, as: newer, params: { message: { contextId: "${older.contextId}" } } }
  - call: ListTasks
    params: { contextId: "${older.contextId}", status: TASK_STATE_INPUT_REQUIRED }
    expect: { rule: list.works }
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${older.id}" } }
  - call: ListTasks
    params: { contextId: "${older.contextId}" }
    all-pages: true
    expect: { rule: list.works }
---
id: list/status-on-later-pages
title: The status filter holds on every page
covers: [list.filter-status]
steps:
  - { given: input-required, as: paused }
  - { given: finished, as: first, params: &together { message: { contextId: "${paused.contextId}" } } }
  - { given: finished, as: second, params: *together }
  - call: ListTasks
    params: { contextId: "${paused.contextId}", status: "${first.status.state}", pageSize: 1, historyLength: 0 }
    all-pages: true
    as: listed
    expect: { rule: list.works }
  - assume: { path: "$.listed.pages[*]", at-least: 2 }
    otherwise: the list has no second page
