id: get/unknown-task
title: An unknown task is not found
versions: ["0.3", "1.0"]
covers: [interface.answers, operation.served, card.security-declared, error.status, error.message, error.details,
  jsonrpc.envelope, jsonrpc.id, jsonrpc.error-object, jsonrpc.error-info, rest.error-body,
  rest.problem-json, rest.error-info, grpc.error-info, grpc.status-details]
steps:
  - call: GetTask
    params: { id: "${unknown}" }
    expect: { rule: get.unknown, error: TaskNotFound }
---
id: get/settled-task
title: A task reads back as it was returned, each time
versions: ["0.3", "1.0"]
covers: [grpc.framing, task.requested-id, task.ids-fixed, task.terminal-final, task.artifacts-kept,
  task.artifact-content, send.blocking-artifacts, schema.timestamp, schema.enum]
steps:
  - given: task
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
---
id: get/working-task
title: A task can be read from its start, and followed to its end by polling
versions: ["0.3", "1.0"]
covers: [task.ids-fixed, get.timely]
steps:
  - given: working
    share: working-task
  - call: GetTask
    params: { id: "${task.id}" }
    while: task
    expect: { rule: get.known }
  - await: task
