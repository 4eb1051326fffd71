# A task's life, reading it back, and canceling it.
- name: task-id-reused
  description: A message that refers to a task gets that task's id.
  rules: [task.unique-id, task.ids-fixed]
  edits:
    - on: reply
      if: "@.params.message.referenceTaskIds[0]"
      set: { $.body.task.id: "{{ params.message.referenceTaskIds[0] }}" }
      remove: $.body.task.status.message

- name: get-changes-context
  description: GetTask shows another context than the send did.
  rules: [task.ids-fixed]
  edits: [{ on: reply, operation: GetTask, replace: { $.body..contextId: "{{ value }}-2" } }]

- name: last-event-of-another-task
  description: The last event of a stream has another task's id.
  rules: [task.ids-fixed]
  edits: [{ on: event, if: "@.final == true", replace: { $.body.statusUpdate..taskId: "{{ value }}-2" } }]

- name: cancel-returns-another-task
  description: CancelTask answers with another id.
  rules: [task.requested-id]
  edits: [{ on: reply, operation: CancelTask, set: { $.body.id: "{{ value }}-2" } }]

- name: stored-task-failed
  description: A task that was announced as completed is stored as failed.
  rules: [task.terminal-final, stream.disconnect-harmless]
  edits:
    - { on: reply, operation: GetTask, replace: { "$.body.status[?@ == 'TASK_STATE_COMPLETED']": TASK_STATE_FAILED } }

- name: stored-task-still-working
  description: A failed task reads as working for good.
  rules: [task.terminal-final]
  edits:
    - { on: reply, operation: GetTask, replace: { "$.body.status[?@ == 'TASK_STATE_FAILED']": TASK_STATE_WORKING } }

- name: canceled-task-completes
  description: A canceled task later reads as completed.
  rules: [task.terminal-final]
  edits:
    - { on: reply, operation: GetTask, replace: { "$.body.status[?@ == 'TASK_STATE_CANCELED']": TASK_STATE_COMPLETED } }

- name: answered-task-still-asks
  description: A task that was answered and has completed still reads as waiting for input.
  rules: [task.terminal-final]
  edits:
    - on: reply
      operation: GetTask
      if: "count(@.body.history[?@.role == 'ROLE_USER']) > 1"
      replace: { "$.body.status[?@ == 'TASK_STATE_COMPLETED']": TASK_STATE_INPUT_REQUIRED }

- name: question-not-stored
  description: A task that waits for input reads as working.
  rules: [get.current]
  edits:
    - on: reply
      operation: GetTask
      replace: { "$.body.status[?@ == 'TASK_STATE_INPUT_REQUIRED']": TASK_STATE_WORKING }

- name: artifacts-not-stored
  description: GetTask has no artifacts.
  rules: [task.artifacts-kept]
  edits: [{ on: reply, operation: GetTask, remove: $.body.artifacts }]

- name: stored-artifact-differs
  description: A stored artifact has other text than was delivered.
  rules: [task.artifact-content]
  edits: [{ on: reply, operation: GetTask, replace: { "$.body.artifacts[*].parts[*].text": "{{ value }}." } }]

- name: get-needs-history-length
  description: GetTask with no historyLength gives an internal error.
  rules: [get.known]
  edits: [{ on: reply, operation: GetTask, if: "!@.params.historyLength", fail: { error: Internal } }]

- name: working-task-not-stored
  description: GetTask does not know a task until it has finished.
  rules: [get.known]
  versions: ["1.0"]
  edits:
    - on: reply
      operation: GetTask
      if: "@.body.status.state == 'TASK_STATE_WORKING'"
      fail: { error: TaskNotFound }

- name: unknown-task-crashes
  description: GetTask gives an internal error for an unknown id.
  rules: [get.unknown]
  edits:
    - { on: error, operation: GetTask, error: TaskNotFound, if: "@.caller != 'outsider'", fail: { error: Internal } }

- name: history-length-ignored-on-get
  description: GetTask ignores historyLength.
  rules: [history.bound]
  edits:
    - on: request
      operation: GetTask
      if: "@.params.historyLength >= 0 || match(@.params.historyLength, '[0-9]+')"
      remove: $.params.historyLength

- name: history-length-ignored-on-list
  description: ListTasks ignores historyLength.
  rules: [history.bound]
  versions: ["1.0"]
  edits:
    - on: request
      operation: ListTasks
      if: "@.params.historyLength >= 0 || match(@.params.historyLength, '[0-9]+')"
      remove: $.params.historyLength

- name: history-length-ignored-on-send
  description: A send ignores historyLength.
  rules: [history.bound]
  edits:
    - on: request
      operation: SendMessage
      if: "@.params.configuration.historyLength >= 0"
      remove: $.params.configuration.historyLength

- name: history-length-ignored-on-stream
  description: A streaming send ignores historyLength.
  rules: [history.bound]
  edits: [{ on: request, operation: SendStreamingMessage, remove: $.params.configuration.historyLength }]

- name: history-zero-is-all
  description: historyLength 0 is read as unset.
  rules: [history.bound]
  versions: ["1.0"]
  edits:
    - on: request
      if: "@.params.historyLength == 0 || @.params.historyLength == '0'"
      remove: $.params.historyLength

- name: history-one-too-many
  description: GetTask gives one message more than a historyLength of 2 asks for.
  rules: [history.bound]
  edits:
    - on: request
      operation: GetTask
      if: "@.params.historyLength == 2 || @.params.historyLength == '2'"
      set: { $.params.historyLength: 3 }

- name: history-empty-at-zero
  description: At historyLength 0 the history is an empty list.
  rules: [history.omitted]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, operation: GetTask, if: "!@.body.history", set: { $.body.history: [] } }]

- name: history-keeps-oldest
  description: A shortened history is the oldest messages.
  rules: [history.recent]
  edits:
    - on: request
      operation: GetTask
      if: "@.params.historyLength > 0 || match(@.params.historyLength, '[1-9]')"
      set: { $.params.asked: "{{ params.historyLength | int }}" }
      remove: $.params.historyLength
    - { on: reply, if: "@.params.asked", replace: { $.body.history: "{{ value[:params.asked] }}" } }

- name: cancel-unknown-not-cancelable
  description: Canceling an unknown task gets TaskNotCancelable.
  rules: [cancel.unknown]
  edits:
    - on: error
      operation: CancelTask
      error: TaskNotFound
      if: "@.caller != 'outsider' && @.params.id"
      fail: { error: TaskNotCancelable }

- name: cancel-finished-task-succeeds
  description: Canceling a finished task answers with the task, and no error.
  rules: [cancel.terminal]
  edits: [{ on: error, error: TaskNotCancelable, set: { $.operation: GetTask }, retry: true }]

- name: cancel-finished-task-unsupported
  description: Canceling a finished task gets UnsupportedOperation.
  rules: [cancel.terminal]
  edits: [{ on: error, error: TaskNotCancelable, fail: { error: UnsupportedOperation } }]

- name: cancel-rejected-task-succeeds
  description: Of the finished tasks, only a rejected one can be canceled.
  rules: [cancel.terminal]
  edits:
    - on: error
      error: TaskNotCancelable
      if: "search(@.error.message, 'REJECTED')"
      set: { $.operation: GetTask }
      retry: true

- name: cancel-not-implemented
  description: Canceling an unfinished task gives an internal error.
  rules: [cancel.live]
  edits:
    - { on: request, operation: CancelTask, set: { $.operation: GetTask, $.params.asked: cancel } }
    - on: reply
      if: "@.params.asked && search(@.body.status.state, 'SUBMITTED|WORKING|REQUIRED')"
      fail: { error: Internal }
    - { on: reply, if: "@.params.asked", fail: { error: TaskNotCancelable } }

- name: cancel-has-no-effect
  description: A cancel is accepted, and the task goes on.
  rules: [cancel.takes-effect]
  edits:
    - { on: request, operation: CancelTask, set: { $.operation: GetTask, $.params.asked: cancel } }
    - on: reply
      if: "@.params.asked == 'cancel' && !search(@.body.status.state, 'SUBMITTED|WORKING|REQUIRED')"
      fail: { error: TaskNotCancelable }

- name: second-cancel-crashes
  description: A second cancel gives an internal error.
  rules: [cancel.repeat]
  edits: [{ on: reply, operation: CancelTask, if: "@.visit == 2", fail: { error: Internal } }]

- name: task-never-ends
  description: A task that was started without blocking stays at work for good.
  edits:
    - on: request
      operation: SendMessage
      if: "@.params.configuration.returnImmediately == true && !@.params.message.taskId"
      replace: { "$.params.message.parts[0].text": "tck-cancel {{ value }}" }

- name: get-returns-another-task
  description: The second read of a task answers with another id.
  rules: [task.requested-id]
  edits:
    - on: reply
      operation: GetTask
      if: "@.visit == 2 && !@.body.status.message"
      set: { $.body.id: "{{ value }}-2" }

- name: task-stored-when-done
  description: Neither GetTask nor ListTasks knows a task until its work is over.
  rules: [get.timely]
  setup:
    rules: [steps: [state: working, wait: 1800ms, artifact: { name: echo, echo: true }, state: completed]]
  edits:
    - { on: reply, operation: GetTask, if: "search(@.body.status.state, 'SUBMITTED|WORKING')", fail: { error: TaskNotFound } }
    - { on: reply, operation: ListTasks, remove: "$.body.tasks[?search(@.status.state, 'SUBMITTED|WORKING')]" }

- name: no-task-store
  description: Tasks work for 3 s, and no operation knows their ids. Lists are empty.
  rules: [task.stored]
  setup:
    rules: [steps: [state: working, wait: 3s, artifact: { name: echo, echo: true }, state: completed]]
  edits:
    - { on: request, operation: [GetTask, CancelTask, SubscribeToTask], fail: { error: TaskNotFound } }
    - { on: reply, operation: ListTasks, set: { $.body.tasks: [], $.body.totalSize: 0, $.body.nextPageToken: "" } }

- name: answer-clears-artifacts
  description: The artifacts of a task's first turn are gone once it has been answered.
  rules: [task.artifacts-kept, task.artifact-content]
  edits:
    - on: [reply, event]
      if: "@.body.task && search(@.params.message.parts[0].text, 'multi-turn')"
      set: { $.body.task.artifacts: [{ artifactId: draft, parts: [text: A draft] }] }

- name: answer-keeps-oldest-history
  description: The reply to a follow-up has the oldest messages, and not the latest.
  rules: [history.recent]
  edits:
    - on: request
      if: "@.params.configuration.historyLength > 0"
      set: { $.params.asked: "{{ params.configuration.historyLength }}" }
      remove: $.params.configuration.historyLength
    - { on: [reply, event], if: "@.params.asked", replace: { $.body.task.history: "{{ value[:params.asked] }}" } }

- name: agent-messages-share-an-id
  description: In a history, all of the agent's messages have one id.
  rules: [message.own-id]
  edits: [{ on: [reply, event], set: { "$.body..history[?@.role == 'ROLE_AGENT'].messageId": reply } }]

- name: cancel-not-routed
  description: CancelTask is no method of the server.
  rules: [operation.served]
  bindings: [jsonrpc, grpc]
  edits: [{ on: request, operation: CancelTask, fail: { error: MethodNotFound } }]

- name: history-trimmed-by-a-read
  description: A finished task has a long history, and each read takes the oldest message off it.
  rules: [history.kept]
  edits:
    - on: reply
      operation: GetTask
      if: "!@.params.historyLength && @.body.status.state == 'TASK_STATE_COMPLETED'"
      replace: { $.body.history: "{{ (value[:1] * 60)[visit:] + value }}" }

- name: history-has-other-text
  description: Each of the client's messages is stored with another text.
  rules: [history.content]
  edits: [{ on: reply, replace: { "$.body..history[?@.role == 'ROLE_USER'].parts[*].text": Hello } }]

- name: history-has-other-messages
  description: Each of the client's messages is stored with another text and another id.
  rules: [history.content]
  edits:
    - on: reply
      replace:
        "$.body..history[?@.role == 'ROLE_USER'].parts[*].text": Hello
        "$.body..history[?@.role == 'ROLE_USER'].messageId": "stored-{{ value }}"

- name: url-safe-bytes-garbled
  description: The two characters of URL-safe base64 are passed over, and other bytes are stored.
  rules: [history.content]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, replace: { "$.params.message.parts[?search(@.raw, '[_-]')].raw": b2sPz8Pj } }]

- name: history-shared-by-tasks
  description: Every task's history begins with the same message of some client.
  rules: [history.own]
  edits:
    - on: reply
      if: "!@.params.historyLength && !@.params.configuration.historyLength"
      replace:
        $.body..history: "{{ [dict(value[0], messageId='the-first-message-of-all')] + value }}"

- name: long-history-refused
  description: A historyLength over 10 is refused.
  rules: [get.known]
  bindings: [jsonrpc, grpc]
  edits: [{ on: request, operation: GetTask, if: "@.params.historyLength > 10", fail: { error: InvalidParams, message: historyLength is at most 10 } }]
