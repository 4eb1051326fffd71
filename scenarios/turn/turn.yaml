id: turn/answer
title: An answer continues the task that asked
versions: ["0.3", "1.0"]
covers: [send.same-task, context.kept, task.terminal-final, send.returns, send.blocking,
  task.artifact-content]
steps:
  - given: input-required
    share: question
  - call: SendMessage
    share: answer
    behaviour: answer
    params: { message: { taskId: "${task.id}", contextId: "${task.contextId}" } }
    as: answered
    expect: { rule: turn.accepted }
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
---
id: turn/inferred-context
title: An answer that names only the task stays in the task's context
versions: ["0.3", "1.0"]
covers: [send.same-task, task.ids-fixed]
steps:
  - given: input-required
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}" } }
    expect: { rule: turn.accepted }
  - call: GetTask
    params: { id: "${task.id}" }
---
id: turn/working-task
title: A message to a working task is taken or refused
covers: [send.same-task, task.ids-fixed]
steps:
  - given: cancelable
    share: working-task
  - call: SendMessage
    share: follow-up
    params: { message: { taskId: "${task.id}" }, configuration: { returnImmediately: true } }
    while: task
    expect: { rule: turn.while-working, error: ClientError, or-result: true }
