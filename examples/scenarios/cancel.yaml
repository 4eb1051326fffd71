# yaml-language-server: $schema=../../schemas/json/scenario.schema.json
formatVersion: 1
rules:
  - id: team.always-cancelable
    level: must
    statement: Work can always be canceled, and a watcher hears of it.
    fix: Implement cancel in the executor, and publish TASK_STATE_CANCELED.
id: team/cancel-while-watched
title: A watcher sees the cancel
requires: [streaming]
steps:
  - given: cancelable
  - { open: SubscribeToTask, params: { id: "${task.id}" }, as: watcher }
  - call: CancelTask
    params: { id: "${task.id}" }
    while: task
    expect: { rule: team.always-cancelable }
  - await: watcher
    expect:
      rule: team.always-cancelable
      that: { path: $.task.status.state, equals: TASK_STATE_CANCELED }
