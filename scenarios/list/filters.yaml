id: list/no-filter
title: A list with no filter is a well-formed page, latest first
covers: [rest.json, list.order, list.page-size, list.total, list.reported-size,
  list.artifacts-omitted, schema.required]
steps:
  - call: ListTasks
    expect: { rule: list.works }
---
id: list/no-match
title: A list that matches nothing still has all of its fields
covers: [schema.required, list.filter-time]
steps:
  - call: ListTasks
    params: { statusTimestampAfter: "2199-01-01T00:00:00Z", pageSize: 5 }
    expect: { rule: list.works }
---
id: list/own-task
title: A caller's task is listed, without its artifacts
covers: [list.filter-context, list.artifacts-omitted, task.terminal-final]
steps:
  - given: task
  - call: ListTasks
    params: { pageSize: 5 }
    expect:
      - { rule: list.works }
      - { rule: list.own, means: at least the caller's task, that: { path: "$.tasks[*]", exists: true } }
  - call: ListTasks
    params: { contextId: "${task.contextId}", includeArtifacts: false }
    all-pages: true
    expect:
      - { rule: list.works }
      - { rule: list.own, means: the context's task, that: { path: "$.tasks[*].id", includes: "${task.id}" } }
---
id: list/with-artifacts
title: Artifacts are listed on request
covers: [list.artifacts-included]
steps:
  - given: finished
  - call: ListTasks
    params: { contextId: "${task.contextId}", includeArtifacts: true }
    expect: { rule: list.works }
  - assume: { path: "$.task.artifacts[*]", exists: true }
    otherwise: the task has no artifact
---
id: list/each-status
title: Each state works as a filter
covers: [list.filter-status]
steps:
  - given: task
  - { call: ListTasks, params: { status: TASK_STATE_SUBMITTED, pageSize: 2 }, expect: &works { rule: list.works } }
  - { call: ListTasks, params: { status: TASK_STATE_WORKING, pageSize: 2 }, expect: *works }
  - { call: ListTasks, params: { status: TASK_STATE_COMPLETED, pageSize: 2 }, expect: *works }
  - { call: ListTasks, params: { status: TASK_STATE_FAILED, pageSize: 2 }, expect: *works }
  - { call: ListTasks, params: { status: TASK_STATE_CANCELED, pageSize: 2 }, expect: *works }
  - { call: ListTasks, params: { status: TASK_STATE_REJECTED, pageSize: 2 }, expect: *works }
  - { call: ListTasks, params: { status: TASK_STATE_INPUT_REQUIRED, pageSize: 2 }, expect: *works }
  - { call: ListTasks, params: { status: TASK_STATE_AUTH_REQUIRED, pageSize: 2 }, expect: *works }
  - call: ListTasks
    params: { status: TASK_STATE_UNSPECIFIED, pageSize: 2 }
    expect: { rule: list.works, error: InvalidParams, or-result: true }
---
id: list/context-and-status
title: The context and status filters work together
covers: [list.filter-status, list.filter-context]
steps:
  - given: finished
  - call: ListTasks
    params: { contextId: "${task.contextId}", status: TASK_STATE_WORKING }
    expect: { rule: list.works }
  - call: ListTasks
    params: { contextId: "${task.contextId}" }
    all-pages: true
    as: all
  - assume: { path: "$.all.tasks[*].id", includes: "${task.id}" }
    otherwise: the agent does not list the task
  - call: ListTasks
    params: { contextId: "${task.contextId}", status: "${task.status.state}" }
    all-pages: true
    expect:
      rule: list.filter-complete
      means: the task, which is in the state asked for
      that: { path: "$.tasks[*].id", includes: "${task.id}" }
---
id: list/since
title: The time filter is inclusive, and works with the others
covers: [list.filter-time, list.filter-context]
steps:
  - { given: finished, share: first, as: first }
  - { given: finished, share: working-task, as: second, params: &together { message: { contextId: "${first.contextId}" } } }
  # The context is shared with list/pages, and holds still only once all three are there.
  - { given: finished, share: options, as: third, params: *together }
  - call: ListTasks
    params: { contextId: "${first.contextId}", historyLength: 0 }
    all-pages: true
    as: all
  - assume: { path: "$.all.tasks[*]", count: 3 }
    otherwise: the context's list is not the three tasks
  # The time comes from the list, since a store may keep fewer digits than a reply shows.
  - call: ListTasks
    params:
      contextId: "${first.contextId}"
      status: "${all.tasks[1].status.state}"
      statusTimestampAfter: "${all.tasks[1].status.timestamp}"
      pageSize: 1
    all-pages: true
    expect:
      rule: list.filter-complete
      means: the task whose status time equals statusTimestampAfter
      that: { path: "$.tasks[*].id", includes: "${all.tasks[1].id}" }
  # The task before the latest is likely of the same second.
  - call: ListTasks
    params: { contextId: "${first.contextId}", statusTimestampAfter: "${all.tasks[0].status.timestamp}" }
  - call: ListTasks
    params: { contextId: "${first.contextId}", statusTimestampAfter: "2199-01-01T00:00:00.5Z" }
    expect: { rule: list.works }
---
id: list/since-in-each-precision
title: The time filter is read with any number of digits after the seconds
requires: [json]
covers: [list.filter-time]
steps:
  - given: finished
  - { call: ListTasks, params: { contextId: "${task.contextId}" }, all-pages: true, as: all }
  - assume: { path: "$.all.tasks[?@.id == ${task.id}].status.timestamp", matches: Z$ }
    otherwise: the agent does not list the task with a time
  # Fewer digits only make the time earlier.
  - call: ListTasks
    vary: spelling
    params: { contextId: "${task.contextId}", statusTimestampAfter: "${all.tasks[-1].status.timestamp}" }
    all-pages: true
    expect:
      rule: list.filter-complete
      means: the task whose status time is no earlier than statusTimestampAfter
      that: { path: "$.tasks[*].id", includes: "${all.tasks[-1].id}" }
---
id: list/filters-alone
title: The status and time filters work without a context, and so does a second page
covers: [list.filter-status, list.filter-time, list.order, list.page-size]
steps:
  - given: finished
  - { given: finished, share: options, as: first }
  - { call: ListTasks, params: { pageSize: 1 }, as: page }
  - assume: { path: "$.page.tasks[*]", exists: true }
    otherwise: the agent lists no task
  - call: ListTasks
    params: { status: "${task.status.state}", pageSize: 3 }
    expect: &found
      rule: list.filter-complete
      means: at least the caller's own task that matches
      that: { path: "$.tasks[*]", exists: true }
  - assume: { path: $.task.status.timestamp, matches: . }
    otherwise: the agent's tasks have no time
  - { call: ListTasks, params: { statusTimestampAfter: "1971-01-01T00:00:00Z", pageSize: 3 }, expect: *found }
  - call: ListTasks
    params: { pageSize: 1, pageToken: "${page.nextPageToken}" }
    # The token may name a task that has changed since.
    skip-on: InvalidParams
    expect: { rule: list.works }
---
id: list/unknown-context
title: A context that has no task lists none
covers: [list.filter-context]
steps:
  - given: task
  - call: ListTasks
    params: { contextId: "${fresh}", pageSize: 2 }
    expect: { rule: list.works, error: [ClientError, Denied], or-result: true }
---
id: list/written-out-defaults
title: A filter that is written out with its default value filters nothing
requires: [json]
steps:
  - given: task
  - { call: ListTasks, params: { pageSize: 1 }, as: plain }
  - assume: { path: "$.plain.tasks[*]", exists: true }
    otherwise: the agent lists no task
  - call: ListTasks
    params: { contextId: "", pageToken: "", pageSize: 1 }
    expect: &unfiltered { rule: input.defaults, means: the tasks that are listed with no filter, that: { path: "$.tasks[*]", exists: true } }
  - call: ListTasks
    params: { status: TASK_STATE_UNSPECIFIED, pageSize: 1 }
    skip-on: InvalidParams
    expect: *unfiltered
