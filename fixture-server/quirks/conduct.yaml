# Choices that the specification leaves to the agent, and the timing of a real network.
- name: late-replies
  description: Each reply arrives 250 ms after it was made.
  edits: [{ on: reply, delay: 250ms }]

- name: late-requests
  description: Each request is served 150 ms after it arrived.
  edits: [{ on: request, delay: 150ms }]

- name: slow-events
  description: Each event takes 150 ms, so that a stream falls behind its task.
  edits: [{ on: event, delay: 150ms }]

- name: slow-second-subscriber
  description: Each event takes 400 ms to reach a task's second subscriber.
  edits: [{ on: event, operation: SubscribeToTask, if: "@.visit == 2", delay: 400ms }]

- name: slow-close
  description: A stream closes a second after its last event.
  edits: [{ on: event, if: "@.final == true", afterwards: true, delay: 1s }]

- name: lagging-store
  description: The first read of a finished task still shows it at work, with no artifacts.
  # A config that is made on the strength of such a read is never called.
  rules: [push.delivered-to-loopback]
  edits:
    - on: reply
      operation: GetTask
      if: "@.visit == 1 && search(@.body.status.state, 'COMPLETED|FAILED|CANCELED|REJECTED|REQUIRED')"
      set: { $.body.status: { state: TASK_STATE_WORKING } }
      remove: $.body.artifacts

- name: lagging-artifacts
  description: The first read of a task lacks its artifacts.
  edits: [{ on: reply, operation: GetTask, if: "@.visit == 1", remove: $.body.artifacts }]

- name: lagging-replica
  description: The first read of a task does not find it.
  edits: [{ on: reply, operation: GetTask, if: "@.visit == 1 && !@.params.asked", fail: { error: TaskNotFound } }]

- name: passing-errors
  description: The first read of a task gives an internal error.
  edits: [{ on: reply, operation: GetTask, if: "@.visit == 1 && !@.params.asked", fail: { error: Internal } }]

- name: cancel-replies-early
  description: The reply to a cancel shows the task still at work.
  edits:
    - { on: reply, operation: CancelTask, if: "@.visit == 1", set: { $.body.status: { state: TASK_STATE_WORKING } } }

- name: cancel-refused
  description: No task can be canceled.
  edits:
    - { on: request, operation: CancelTask, set: { $.operation: GetTask, $.params.asked: cancel } }
    - { on: reply, if: "@.params.asked == 'cancel'", fail: { error: TaskNotCancelable } }

- name: second-cancel-refused
  description: A second cancel gets TaskNotCancelable.
  versions: ["1.0"]
  edits: [{ on: reply, operation: CancelTask, if: "@.visit > 1", fail: { error: TaskNotCancelable } }]

- name: second-cancel-not-found
  description: A second cancel gets TaskNotFound.
  edits: [{ on: reply, operation: CancelTask, if: "@.visit > 1", fail: { error: TaskNotFound } }]

- name: working-tasks-take-messages
  description: A message to a working task that does not wait for its end is taken, and changes nothing.
  edits:
    - on: error
      operation: SendMessage
      error: UnsupportedOperation
      if: "@.params.configuration.returnImmediately == true && search(@.error.message, 'SUBMITTED|WORKING')"
      set:
        $.operation: GetTask
        $.params.id: "{{ params.message.taskId }}"
        $.params.historyLength: "{{ params.configuration.historyLength }}"
      retry: true

- name: mismatch-as-not-found
  description: A message in another context than its task's gets TaskNotFound.
  edits:
    - on: error
      if: "@.error.field == 'message.contextId' && @.params.message.taskId"
      fail: { error: TaskNotFound }

- name: repeated-status
  description: Each working status is sent twice.
  edits: [{ on: event, if: "@.body.statusUpdate.status.state == 'TASK_STATE_WORKING'", repeat: 2 }]

- name: submitted-update
  description: A status update repeats the state of the opening task.
  edits:
    - on: event
      if: "@.index == 1 && search(@.body.task.status.state, 'SUBMITTED|WORKING') && @.body.task.contextId"
      after:
        - statusUpdate: { taskId: "{{ body.task.id }}", contextId: "{{ body.task.contextId }}", status: "{{ body.task.status }}" }

- name: no-last-chunk
  description: No chunk is marked as the last.
  edits: [{ on: event, remove: $.body.artifactUpdate.lastChunk }]

- name: closing-snapshot
  description: The whole task follows the terminal status.
  versions: ["1.0"]
  edits:
    # The opening task gathers the artifacts, to become the snapshot.
    - on: event
      if: "@.body.artifactUpdate && @.body.artifactUpdate.append != true"
      set:
        $.first.task.artifacts: >-
          {{ ((value or []) | rejectattr('artifactId', 'eq', body.artifactUpdate.artifact.artifactId) | list)
          + [body.artifactUpdate.artifact] }}
    - on: event
      if: "@.body.artifactUpdate.append == true"
      set:
        $.first.task.artifacts[?@.artifactId == $.body.artifactUpdate.artifact.artifactId].parts: >-
          {{ value + body.artifactUpdate.artifact.parts }}
    - on: event
      if: "@.final == true && @.body.statusUpdate"
      after:
        - task:
            id: "{{ body.statusUpdate.taskId }}"
            contextId: "{{ body.statusUpdate.contextId }}"
            status: "{{ body.statusUpdate.status }}"
            artifacts: "{{ first.task.artifacts or [] }}"

- name: snapshot-ends-stream
  description: The whole task takes the place of the terminal status.
  versions: ["1.0"]
  needs: [closing-snapshot]
  edits: [{ on: event, if: "@.final == true && @.body.statusUpdate", drop: true }]

- name: stream-of-one-task
  description: A streaming send waits like a blocking one, and its one event is the settled task.
  rules: [stream.real-time]
  needs: [echo-only]
  edits:
    # With its parts set aside, the request passes admission and then fails, to be served as a send.
    - { on: request, operation: SendStreamingMessage, rename: { $.params.message.parts: aside } }
    - on: error
      if: "@.params.message.aside && @.error.field == 'message.parts'"
      set: { $.operation: SendMessage }
      rename: { $.params.message.aside: parts }
      remove: $.params.configuration.returnImmediately
      retry: true

- name: subscription-ends-on-pause
  description: A subscription closes once it has shown its task waiting for the client.
  versions: ["1.0"]
  edits:
    - on: event
      operation: SubscribeToTask
      if: "@.body[?search(@.status.state, 'REQUIRED')]"
      afterwards: true
      close: true

- name: follow-up-opens-paused
  description: The stream of an answer opens with the task as it was before, still waiting for input.
  edits:
    - on: event
      if: "@.params.message.taskId && @.index == 1 && @.final == false"
      set: { $.body.task.status: { state: TASK_STATE_INPUT_REQUIRED } }

- name: empty-last-page
  description: Every page with a task on it has a token, so that a list ends in an empty page.
  versions: ["1.0"]
  edits:
    - on: error
      operation: ListTasks
      if: "match(@.params.pageToken, 'end-[0-9]+') && @.error.field == 'pageToken'"
      succeed: { tasks: [], nextPageToken: "", pageSize: 1, totalSize: "{{ params.pageToken[4:] | int }}" }
    - on: reply
      operation: ListTasks
      if: "@.body.tasks[0] && @.body.nextPageToken == ''"
      set: { $.body.nextPageToken: "end-{{ body.totalSize }}" }

- name: strangers-forbidden
  description: Missing and unknown credentials get HTTP 403 or PERMISSION_DENIED.
  needs: [auth-required]
  edits:
    - { on: error, if: "@.error.status == 401", set: { $.error.status: 403, $.error.grpcStatus: PERMISSION_DENIED } }

- name: extension-only-for-messages
  description: Only messages have to declare the required extension.
  needs: [required-extension]
  edits:
    - on: request
      if: "@.operation != 'SendMessage' && @.operation != 'SendStreamingMessage'"
      set: { "$.headers['a2a-extensions']": "urn:a2a-tck:extension:required:v1" }

- name: one-subscriber
  description: A task's second subscription is refused.
  bindings: [jsonrpc, grpc]
  edits: [{ on: event, operation: SubscribeToTask, if: "@.visit > 1", fail: { error: UnsupportedOperation } }]
