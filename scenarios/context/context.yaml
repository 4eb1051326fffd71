id: context/issued
title: A context that the agent issued carries on
versions: ["0.3", "1.0"]
covers: [context.kept, task.unique-id]
steps:
  - given: default
    share: first
    as: earlier
  - call: SendMessage
    share: options
    params: { message: { contextId: "${earlier.contextId}" } }
    expect: { rule: context.continued }
---
id: context/issued-on-a-stream
title: A context that the agent issued carries on in a streaming send
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [context.kept]
steps:
  - { call: SendStreamingMessage, share: stream, as: earlier }
  - open: SendStreamingMessage
    share: dropped-stream
    params: { message: { contextId: "${earlier.events[0].*.contextId}" } }
    as: later
    expect: { rule: context.continued }
  - close: later
---
id: context/of-a-message
title: An answer that is a message stays in the context too
versions: ["0.3", "1.0"]
covers: [context.kept]
steps:
  - { given: message, as: earlier }
  - { call: SendMessage, behaviour: message, params: { message: { contextId: "${earlier.contextId}" } } }
---
id: context/chosen-by-client
title: A context of the client's making is kept or refused
covers: [context.kept]
steps:
  - call: SendMessage
    share: canceled-task
    params: { message: { contextId: "${fresh}" } }
    expect: { rule: context.chosen, error: ClientError, or-result: true }
---
id: context/mismatch-on-paused-task
title: An answer in another context than its task's is refused
steps:
  - given: input-required
    share: paused-task
  - assume: { path: $.task.contextId, matches: . }
    otherwise: the task has no context
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}", contextId: "${fresh}" } }
    invalid: true
    as: refused
    expect: { rule: context.mismatch, error: AnyError }
  - assume: { path: $.refused.error, exists: true }
    otherwise: the agent took the answer
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: turn.refusal-harmless, that: { path: $.status.state, equals: TASK_STATE_INPUT_REQUIRED } }
---
id: context/of-another-task
title: An answer in the context of another task is refused
steps:
  - { given: task, share: first, as: other }
  - { given: input-required, share: paused-task, as: paused }
  - assume: { path: $.paused.contextId, excludes: "${other.contextId}" }
    otherwise: the two tasks have one context
  - assume: { path: $.paused.contextId, matches: . }
    otherwise: the task has no context
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${paused.id}", contextId: "${other.contextId}" } }
    invalid: true
    expect: { rule: context.mismatch, error: AnyError }
---
id: context/mismatch-on-working-task
title: A message in another context than its task's is refused
steps:
  - given: cancelable
    share: working-task
  - assume: { path: $.task.contextId, matches: . }
    otherwise: the task has no context
  - call: SendMessage
    params:
      message: { taskId: "${task.id}", contextId: "${fresh}" }
      configuration: { returnImmediately: true }
    invalid: true
    expect: { rule: context.mismatch, error: AnyError }
  # A finished task would have been refused for that alone.
  - { call: GetTask, params: { id: "${task.id}" }, as: after, skip-on: AnyError }
  - assume: { path: $.after.status.state, matches: SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the check could be made
---
id: context/chosen-on-a-stream
title: A streaming send keeps or refuses the client's context too
requires: [streaming]
covers: [context.kept]
steps:
  - call: SendStreamingMessage
    share: canceled-stream
    params: { message: { contextId: "${fresh}" } }
    expect: { rule: context.chosen, error: ClientError, or-result: true }
---
id: context/mismatch-on-a-stream
title: A streamed answer in another context than its task's is refused
requires: [streaming]
steps:
  - given: input-required
    share: paused-task
  - assume: { path: $.task.contextId, matches: . }
    otherwise: the task has no context
  - call: SendStreamingMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}", contextId: "${fresh}" } }
    invalid: true
    expect: { rule: context.mismatch, error: AnyError }
