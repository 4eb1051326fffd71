# ListTasks.
rules:
  - id: list.works
    level: must
    section: "3.1.4"
    statement: A valid ListTasks request gets a page of tasks.
    fix: Implement ListTasks with all of its filters, taking enum names and ISO times.
    versions: ["1.0"]
  - id: list.own
    level: should
    section: "3.1.4"
    statement: A caller's own tasks are listed.
    fix: Treat an absent filter as no filter, and list from the store that sends write to.
    versions: ["1.0"]
  - id: list.filter-context
    level: must
    section: "3.1.4"
    statement: With contextId, only that context's tasks are listed.
    fix: Apply the contextId filter.
    invariant: true
    versions: ["1.0"]
  - id: list.filter-status
    level: must
    section: "3.1.4"
    statement: With status, only tasks in that state are listed.
    fix: Apply the status filter, also together with other filters.
    invariant: true
    versions: ["1.0"]
  - id: list.filter-time
    level: must
    section: "3.1.4"
    statement: With statusTimestampAfter, no older task is listed.
    fix: Compare the status time with the filter as instants, not as text.
    invariant: true
    versions: ["1.0"]
  - id: list.filter-complete
    level: must
    section: "3.1.4"
    statement: A filter keeps every task that matches it, one with the very time asked for included.
    fix: Compare times as instants and with greater-or-equal, and states by their full names.
    versions: ["1.0"]
  - id: list.order
    level: must
    section: "3.1.4"
    statement: Tasks are listed by status time, the latest first.
    fix: Sort by status.timestamp in descending order before paging.
    invariant: true
    versions: ["1.0"]
  - id: list.page-size
    level: must
    section: "3.1.4"
    statement: A page has at most pageSize tasks, or 50 if none was given.
    fix: Cut the page at pageSize.
    invariant: true
    versions: ["1.0"]
  - id: list.paging
    level: must
    section: "3.1.4"
    statement: Following nextPageToken yields each task exactly once.
    fix: Put the last task's time and id in the token, and go on strictly after it.
    invariant: true
    versions: ["1.0"]
  - id: list.total
    level: should
    section: "3.1.4"
    statement: totalSize counts all tasks that match, on every page.
    fix: Count after filtering and before applying the cursor.
    invariant: true
    versions: ["1.0"]
  - id: list.reported-size
    level: should
    section: "3.1.4"
    statement: The reply's pageSize is the size that was used.
    fix: Return the page size in force, which is never below the number of tasks returned.
    invariant: true
    versions: ["1.0"]
  - id: list.artifacts-omitted
    level: must
    section: "3.1.4"
    statement: Unless includeArtifacts is true, listed tasks have no artifacts field at all.
    fix: Remove the field, and do not write it as an empty list or null.
    invariant: true
    versions: ["1.0"]
  - id: list.artifacts-included
    level: should
    section: "3.1.4"
    statement: With includeArtifacts, listed tasks have their artifacts.
    fix: Keep the artifacts when includeArtifacts is true.
    invariant: true
    versions: ["1.0"]
