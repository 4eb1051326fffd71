# ListTasks.
- name: list-unsupported
  description: ListTasks gets UnsupportedOperation.
  rules: [list.works]
  edits: [{ on: reply, operation: ListTasks, fail: { error: UnsupportedOperation } }]

- name: list-status-needs-number
  description: The status filter takes numbers, and no names.
  rules: [list.works]
  bindings: [rest]
  edits: [{ on: reply, operation: ListTasks, if: "match(@.params.status, 'TASK.*')", fail: { error: InvalidParams } }]

- name: list-empty-without-filter
  description: A list with no context is always empty.
  rules: [list.own]
  edits:
    - on: reply
      operation: ListTasks
      if: "!@.params.contextId && !@.params.status"
      set: { $.body.tasks: [], $.body.totalSize: 0, $.body.nextPageToken: "" }

- name: list-omits-empty-fields
  description: An empty nextPageToken and a totalSize of 0 are left out.
  rules: [schema.required]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, operation: ListTasks, remove: "$.body[?@ == '' || @ == 0]" }]

- name: list-ignores-context
  description: The contextId filter is ignored.
  rules: [list.filter-context]
  edits: [{ on: request, operation: ListTasks, remove: $.params.contextId }]

- name: list-ignores-status
  description: The status filter is ignored.
  rules: [list.filter-status]
  edits:
    - { on: request, operation: ListTasks, if: "match(@.params.status, '.*(ED|WORKING)')", remove: $.params.status }

- name: list-ignores-status-in-context
  description: The status filter is ignored only together with a context.
  rules: [list.filter-status]
  edits: [{ on: request, operation: ListTasks, if: "@.params.contextId", remove: $.params.status }]

- name: list-ignores-time
  description: statusTimestampAfter is ignored.
  rules: [list.filter-time]
  edits:
    - { on: request, if: "match(@.params.statusTimestampAfter, '.*Z')", remove: $.params.statusTimestampAfter }

- name: list-time-exclusive
  description: A task with the very time of statusTimestampAfter is left out.
  rules: [list.filter-complete]
  edits:
    - on: reply
      operation: ListTasks
      remove: "$.body.tasks[?@.status.timestamp && @.status.timestamp == $.params.statusTimestampAfter]"
    - { on: reply, if: "@.params.statusTimestampAfter", set: { $.body.totalSize: "{{ body.tasks | length }}" } }

- name: list-oldest-first
  description: Each page has its oldest task first.
  rules: [list.order]
  edits: [{ on: reply, operation: ListTasks, replace: { $.body.tasks: "{{ value | reverse | list }}" } }]

- name: list-ignores-page-size
  description: A pageSize of 1 or 2 is ignored.
  rules: [list.page-size]
  edits:
    - on: request
      operation: ListTasks
      if: "@.params.pageSize == 1 || @.params.pageSize == 2 || match(@.params.pageSize, '[12]')"
      remove: $.params.pageSize

- name: list-second-page-skips
  description: A later page lacks its first task.
  rules: [list.paging, list.total]
  edits: [{ on: reply, operation: ListTasks, if: "@.params.pageToken", remove: "$.body.tasks[0]" }]

- name: list-stops-after-second-page
  description: The second page has no token, though more tasks follow.
  rules: [list.paging, list.total]
  edits: [{ on: reply, operation: ListTasks, if: "@.params.pageToken", set: { $.body.nextPageToken: "" } }]

- name: list-loops
  description: A valid page token leads to the first page again.
  rules: [list.paging]
  edits:
    - on: request
      operation: ListTasks
      if: "match(@.params.pageToken, '[A-Za-z0-9_-]+')"
      remove: $.params.pageToken

- name: list-total-shrinks
  description: On later pages, totalSize counts only that page.
  rules: [list.total]
  edits:
    - on: reply
      operation: ListTasks
      if: "@.params.pageToken"
      set: { $.body.totalSize: "{{ body.tasks | length }}" }

- name: list-reports-size-zero
  description: The reply's pageSize is always 0.
  rules: [list.reported-size]
  edits: [{ on: reply, operation: ListTasks, set: { $.body.pageSize: 0 } }]

- name: list-always-has-artifacts
  description: Artifacts are listed though includeArtifacts is off.
  rules: [list.artifacts-omitted]
  edits:
    - on: request
      operation: ListTasks
      if: "!match(@.params.includeArtifacts, 'p.*')"
      set: { $.params.includeArtifacts: true }

- name: list-second-page-has-artifacts
  description: Only later pages have artifacts that were not asked for.
  rules: [list.artifacts-omitted]
  edits: [{ on: request, operation: ListTasks, if: "@.params.pageToken", set: { $.params.includeArtifacts: true } }]

- name: list-has-empty-artifacts
  description: Without includeArtifacts, each task has an empty list of artifacts.
  rules: [list.artifacts-omitted]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, operation: ListTasks, set: { "$.body.tasks[?!@.artifacts].artifacts": [] } }]

- name: list-never-has-artifacts
  description: includeArtifacts is ignored.
  rules: [list.artifacts-included]
  edits: [{ on: reply, operation: ListTasks, remove: "$.body.tasks[*].artifacts" }]

- name: list-hides-canceled-tasks
  description: A canceled task is left out of its context's list.
  rules: [list.own]
  edits:
    - on: reply
      operation: ListTasks
      if: "@.params.contextId && @.body.tasks[0].status.state == 'TASK_STATE_CANCELED'"
      set: { $.body.tasks: [], $.body.totalSize: 0 }

- name: list-empty-context-filters
  description: An empty contextId is taken for a context that has no task.
  rules: [input.defaults]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, operation: ListTasks, if: "@.params.contextId == ''", set: { $.params.contextId: none } }]

- name: list-compares-times-as-text
  description: Times are compared as text, so that a filter in whole seconds drops the tasks of that second.
  rules: [list.filter-complete]
  bindings: [jsonrpc, rest]
  edits:
    - on: reply
      operation: ListTasks
      remove: "$.body.tasks[?@.status.timestamp < $.params.statusTimestampAfter]"
    - { on: reply, if: "@.params.statusTimestampAfter && !@.params.pageSize", set: { $.body.totalSize: "{{ body.tasks | length }}" } }

- name: time-filter-in-whole-seconds
  description: The time filter loses its fraction of a second, so slightly older tasks are listed.
  rules: [list.filter-time]
  edits:
    - on: request
      operation: ListTasks
      if: "search(@.params.statusTimestampAfter, '[.][0-9]+Z')"
      replace: { $.params.statusTimestampAfter: "{{ value[:19] }}Z" }
