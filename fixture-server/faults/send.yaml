# Sending messages, contexts and turns.
- name: first-message-refused
  description: A message with no taskId is refused.
  edits:
    - on: request
      operation: [SendMessage, SendStreamingMessage]
      if: "!@.params.message.taskId"
      fail: { error: InvalidParams, message: taskId is required }

- name: output-modes-refused
  description: A message with acceptedOutputModes is refused.
  rules: [send.accepted]
  edits: [{ on: request, if: "@.params.configuration.acceptedOutputModes[0]", fail: { error: InvalidParams } }]

- name: send-never-blocks
  description: Every send returns at once.
  rules: [send.blocking]
  edits:
    - { on: request, operation: SendMessage, if: "!@.params.configuration", set: { $.params.configuration: {} } }
    - { on: request, operation: SendMessage, set: { $.params.configuration.returnImmediately: true } }

- name: send-always-blocks
  description: returnImmediately is ignored.
  rules: [send.non-blocking]
  edits: [{ on: request, remove: $.params.configuration.returnImmediately }]

- name: send-hangs-on-question
  description: A blocking send does not return when its task waits for input.
  rules: [send.returns]
  versions: ["1.0"]
  edits: [{ on: reply, if: "@.body.task.status.state == 'TASK_STATE_INPUT_REQUIRED'", stall: true }]

- name: send-hangs-on-failure
  description: A blocking send does not return when its task fails.
  rules: [send.returns]
  versions: ["1.0"]
  edits: [{ on: reply, if: "@.body.task.status.state == 'TASK_STATE_FAILED'", stall: true }]

- name: send-omits-artifacts
  description: The reply to a blocking send has no artifacts.
  rules: [send.blocking-artifacts]
  edits: [{ on: reply, remove: $.body.task.artifacts }]

- name: unknown-task-id-starts-task
  description: A message that names an unknown task starts one under that id.
  rules: [send.unknown-task]
  versions: ["1.0"]
  edits:
    - on: error
      operation: SendMessage
      error: TaskNotFound
      if: "@.caller != 'outsider'"
      succeed: { task: { id: "{{ params.message.taskId }}", status: { state: TASK_STATE_COMPLETED } } }

- name: finished-task-takes-messages
  description: A message to a finished task is answered with the task.
  rules: [send.terminal]
  edits:
    - on: error
      operation: SendMessage
      error: UnsupportedOperation
      set: { $.operation: GetTask, $.params.id: "{{ params.message.taskId }}" }
      retry: true

- name: finished-task-invalid-params
  description: A message to a finished task gets InvalidParams.
  rules: [send.terminal]
  versions: ["1.0"]
  bindings: [jsonrpc, grpc]
  edits: [{ on: error, operation: SendMessage, error: UnsupportedOperation, fail: { error: InvalidParams } }]

- name: canceled-task-takes-messages
  description: Only a canceled task takes more messages.
  rules: [send.terminal]
  edits:
    - on: error
      operation: SendMessage
      if: "search(@.error.message, 'CANCELED')"
      set: { $.operation: GetTask, $.params.id: "{{ params.message.taskId }}" }
      retry: true

- name: media-type-unsupported-operation
  description: An unsupported media type gets UnsupportedOperation.
  rules: [send.media-type]
  edits: [{ on: error, error: ContentTypeNotSupported, fail: { error: UnsupportedOperation } }]

- name: media-type-invalid-params
  description: An unsupported media type gets InvalidParams.
  rules: [send.media-type-error]
  edits: [{ on: error, error: ContentTypeNotSupported, fail: { error: InvalidParams } }]

- name: url-part-crashes
  description: A part with a URL gives an internal error.
  rules: [send.part-kinds]
  edits: [{ on: request, if: "@.params.message.parts[*].url", fail: { error: Internal } }]

- name: answer-starts-another-task
  description: An answer to a task that waits for input starts a new task.
  rules: [send.same-task]
  edits:
    - on: reply
      if: "@.params.message.taskId"
      set: { $.body.task.id: "{{ value }}-2" }
      remove: $.body.task.status.message.taskId

- name: answer-gets-new-context
  description: An answer that names only its task is given a new context.
  rules: [task.ids-fixed]
  edits:
    - on: reply
      if: "@.params.message.taskId && !@.params.message.contextId"
      replace: { $.body..contextId: "{{ value }}-2" }

- name: context-replaced
  description: A context that the client names is replaced.
  rules: [context.kept, list.own]
  edits: [{ on: request, if: "!@.params.message.taskId", remove: $.params.message.contextId }]

- name: chosen-context-crashes
  description: A context of the client's making gives an internal error.
  rules: [context.chosen]
  needs: [refused-contexts]
  edits:
    - { on: error, if: "@.error.field == 'message.contextId' && !@.params.message.taskId", fail: { error: Internal } }

- name: context-used-once
  description: No context can start a second task.
  rules: [context.continued]
  edits:
    - { on: request, if: "@.params.message.contextId && !@.params.message.taskId", fail: { error: InvalidParams } }

- name: context-mismatch-taken
  description: A message's context is not compared with its task's.
  rules: [context.mismatch]
  needs: [working-tasks-take-messages]
  edits: [{ on: request, if: "@.params.message.taskId", remove: $.params.message.contextId }]

- name: answer-refused-as-busy
  description: The first answer to a question is refused, because the last turn is still being cleaned up.
  rules: [turn.accepted, turn.during-auth]
  edits:
    - on: request
      if: "@.params.message.taskId && @.visit == 1 && @.caller != 'outsider' && search(@.params.message.parts[0].text, '^(done|tck-multi-turn)')"
      fail: { error: UnsupportedOperation, message: the task is busy }

- name: message-to-working-task-crashes
  description: A non-blocking message to a working task gives an internal error.
  rules: [turn.while-working]
  edits:
    - on: [reply, error]
      if: >-
        @.params.message.taskId && !@.params.message.contextId && @.caller != 'outsider'
        && @.params.configuration.returnImmediately == true
      fail: { error: Internal }

- name: rest-takes-only-json
  description: A request labelled application/a2a+json gets HTTP 415.
  rules: [rest.request-media-type]
  bindings: [rest]
  edits: [{ on: request, if: "search(@.headers['content-type'], 'a2a[+]json')", fail: { status: 415 } }]

- name: inline-config-crashes
  description: A blocking send with a push config gives an internal error.
  rules: [send.valid-options]
  edits:
    - on: reply
      if: "@.params.configuration.taskPushNotificationConfig && @.params.configuration.returnImmediately != true"
      fail: { error: Internal }

- name: send-hangs-on-cancel
  description: A blocking send does not return when its task is canceled.
  rules: [send.returns]
  versions: ["1.0"]
  edits: [{ on: reply, if: "@.body.task.status.state == 'TASK_STATE_CANCELED'", stall: true }]

- name: refused-answer-ends-task
  description: An answer in another context is refused, and ends its task.
  rules: [turn.refusal-harmless]
  edits:
    - on: error
      if: "@.error.field == 'message.contextId' && @.params.message.taskId"
      set: { $.operation: CancelTask, $.params.id: "{{ params.message.taskId }}", $.params.refused: true }
      retry: true
    - { on: reply, if: "@.params.refused", fail: { error: InvalidParams } }

- name: message-answer-in-new-context
  description: An answer that is a message is given a new context.
  rules: [context.kept]
  edits: [{ on: reply, if: "@.params.message.contextId", set: { $.body.message.contextId: another-context } }]
