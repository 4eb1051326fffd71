id: state/completed
title: A completed task can be read
versions: ["0.3", "1.0"]
covers: [schema.required, send.returns, task.terminal-final, schema.enum, message.role,
  message.context, message.belongs]
steps:
  - given: completed
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
---
id: state/failed
title: A failed task can be read, and is final
versions: ["0.3", "1.0"]
covers: [send.returns, task.terminal-final, schema.enum, message.role, message.context,
  message.belongs]
steps:
  - given: failed
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
  - call: CancelTask
    params: { id: "${task.id}" }
    expect: { rule: cancel.terminal, error: TaskNotCancelable }
  - call: SendMessage
    params: { message: { taskId: "${task.id}", contextId: "${task.contextId}" } }
    expect:
      - { rule: send.terminal, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: send.terminal, error: AnyError, versions: ["0.3"] }
---
id: state/rejected
title: A rejected task can be read, and is final
versions: ["0.3", "1.0"]
covers: [schema.required, send.returns, task.terminal-final, schema.enum, message.role,
  message.context, message.belongs]
steps:
  - given: rejected
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
  - call: CancelTask
    params: { id: "${task.id}" }
    expect: { rule: cancel.terminal, error: TaskNotCancelable }
  - call: SendMessage
    params: { message: { taskId: "${task.id}", contextId: "${task.contextId}" } }
    expect:
      - { rule: send.terminal, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: send.terminal, error: AnyError, versions: ["0.3"] }
