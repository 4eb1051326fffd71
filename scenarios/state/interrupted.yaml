id: state/input-required
title: A blocking send returns when its task waits for input, and the task reads so
versions: ["0.3", "1.0"]
covers: [send.returns, message.role, message.context, message.belongs]
steps:
  - given: input-required
  - call: GetTask
    params: { id: "${task.id}" }
    while: task
    expect:
      - { rule: get.known }
      - { rule: get.current, that: { path: $.status.state, equals: TASK_STATE_INPUT_REQUIRED } }
---
id: state/auth-required
title: A task that waits for authorization says why, and takes messages
versions: ["0.3", "1.0"]
covers: [send.returns, auth-required.message]
steps:
  - given: auth-required
  - call: GetTask
    params: { id: "${task.id}" }
    while: task
    expect: { rule: get.known }
  - call: SendMessage
    behaviour: authorization
    params: { message: { taskId: "${task.id}" } }
    while: task
    expect: { rule: turn.during-auth }
