# Streams and subscriptions. Event 1 is the task.
- name: streaming-refused
  description: The card offers streaming, and a streaming send gets UnsupportedOperation.
  rules: [stream.offered]
  versions: ["1.0"]
  edits:
    - on: request
      operation: SendStreamingMessage
      if: "@.headers['a2a-version'] == '1.0'"
      fail: { error: UnsupportedOperation }

- name: streaming-not-declared
  description: Streams work, and the card does not offer them.
  rules: [stream.not-offered]
  edits: [{ on: card, set: { $.body.capabilities.streaming: false } }]

- name: stream-never-answers
  description: A streaming send does its work and sends nothing.
  rules: [stream.delivers, stream.real-time]
  versions: ["1.0"]
  edits: [{ on: event, operation: SendStreamingMessage, if: "@.body.task", stall: true }]

- name: stream-cut
  description: The connection is cut after the first event.
  edits: [{ on: event, if: "@.index == 2", cut: true }]

- name: stream-starts-with-update
  description: A send's stream lacks its opening task.
  rules: [stream.first-event]
  edits: [{ on: event, operation: SendStreamingMessage, if: "@.body.task", drop: true }]

- name: follow-up-stream-starts-with-update
  description: Only the stream of a follow-up lacks its opening task.
  rules: [stream.first-event]
  edits: [{ on: event, if: "@.body.task && @.params.message.taskId", drop: true }]

- name: stream-empty-on-failure
  description: The stream of a task that fails closes with no event.
  rules: [stream.first-event]
  edits:
    - on: event
      operation: SendStreamingMessage
      if: "search(@.params.message.parts[0].text, 'failure')"
      drop: true

- name: stream-of-messages
  description: An answer is streamed as several messages with one id.
  rules: [stream.single-message]
  edits: [{ on: event, if: "@.body.message", repeat: 3 }]

- name: message-inside-task-stream
  description: A bare message follows the task.
  rules: [stream.updates-only]
  edits:
    - on: event
      operation: SendStreamingMessage
      if: "@.body.task"
      after: [message: { messageId: note, contextId: "{{ body.task.contextId }}", role: ROLE_AGENT, parts: [text: Working] }]

- name: progress-as-snapshots
  description: Progress is sent as whole tasks.
  rules: [stream.updates-only]
  edits:
    - on: event
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_WORKING'"
      replace: { $.body: { task: "{{ dict(first.task, status=value.statusUpdate.status) }}" } }

- name: snapshot-sent-to-all
  description: A subscriber gets a second snapshot before an artifact, as if another had joined.
  rules: [stream.updates-only]
  edits: [{ on: event, operation: SubscribeToTask, if: "@.body.artifactUpdate", before: ["{{ first }}"] }]

- name: terminal-status-twice
  description: The terminal status is sent twice.
  rules: [stream.after-terminal]
  versions: ["1.0"]
  edits: [{ on: event, if: "@.final == true && @.body.statusUpdate", repeat: 2 }]

- name: artifact-after-terminal
  description: Artifacts come after the terminal status.
  rules: [stream.after-terminal]
  versions: ["1.0"]
  edits: [{ on: event, if: "@.body.artifactUpdate", hold: after-final }]

- name: stream-never-closes
  description: A stream stays open after its last event.
  rules: [stream.closes]
  edits: [{ on: event, if: "@.final == true", afterwards: true, stall: true }]

- name: second-subscriber-never-closed
  description: Only a task's second subscription stays open after its last event.
  rules: [stream.closes]
  edits:
    - { on: event, operation: SubscribeToTask, if: "@.final == true && @.visit == 2", afterwards: true, stall: true }

- name: stream-closes-while-working
  description: A stream closes in place of its terminal status.
  rules: [stream.stays-open]
  edits: [{ on: event, if: "@.body.statusUpdate.status.state == 'TASK_STATE_COMPLETED' && @.index > 2", close: true }]

- name: question-never-streamed
  description: A stream falls silent when its task waits for input.
  rules: [stream.delivers]
  edits: [{ on: event, if: "@.body.statusUpdate.status.state == 'TASK_STATE_INPUT_REQUIRED'", stall: true }]

- name: cancel-never-streamed
  description: A subscriber does not hear of a cancel.
  rules: [stream.delivers]
  edits:
    - on: event
      operation: SubscribeToTask
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_CANCELED'"
      stall: true

- name: stream-buffered
  description: A send's events all come when the task has finished.
  rules: [stream.real-time]
  versions: ["1.0"]
  edits: [{ on: event, operation: SendStreamingMessage, hold: before-final }]

- name: chunks-swapped
  description: The second and third chunk of an artifact change places.
  rules: [stream.order]
  edits: [{ on: event, if: "@.index == 4 && @.body.artifactUpdate.append == true", hold: after-next }]

- name: submitted-after-working
  description: A submitted status follows the working one.
  rules: [stream.order]
  edits:
    - on: event
      operation: SendStreamingMessage
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_WORKING'"
      after: [statusUpdate: "{{ dict(body.statusUpdate, status=dict(state='TASK_STATE_SUBMITTED')) }}"]

- name: last-event-stamped-earlier
  description: The terminal status has an earlier time than the one before.
  rules: [stream.timestamps]
  edits: [{ on: event, if: "@.final == true", set: { $.body.statusUpdate.status.timestamp: "2001-01-01T00:00:00Z" } }]

- name: first-chunk-appends
  description: An artifact's first chunk has append set.
  rules: [stream.append]
  edits: [{ on: event, set: { $.body.artifactUpdate.append: true } }]

- name: every-chunk-is-last
  description: Every chunk has lastChunk set.
  rules: [stream.last-chunk]
  edits: [{ on: event, set: { $.body.artifactUpdate.lastChunk: true } }]

- name: chunk-lost
  description: The second chunk of an artifact is not sent.
  rules: [task.artifact-content]
  edits: [{ on: event, if: "@.index == 4 && @.body.artifactUpdate.append == true", drop: true }]

- name: second-subscriber-misses-artifact
  description: A task's second subscriber gets no artifact.
  rules: [stream.same-events, task.artifact-content]
  versions: ["1.0"]
  edits: [{ on: event, operation: SubscribeToTask, if: "@.visit == 2 && @.body.artifactUpdate", drop: true }]

- name: second-subscriber-misses-the-end
  description: As when streams take turns at one queue, a task's second subscriber is closed in place of its last event.
  rules: [stream.same-events, stream.stays-open]
  versions: ["1.0"]
  edits: [{ on: event, operation: SubscribeToTask, if: "@.visit == 2 && @.final == true", close: true }]

- name: subscription-to-unknown-task-hangs
  description: A subscription to a task that does not exist is never answered.
  rules: [subscribe.unknown]
  edits: [{ on: error, operation: SubscribeToTask, error: TaskNotFound, stall: true }]

- name: subscribers-get-other-content
  description: Subscribers get other text in an artifact than the sender does.
  rules: [stream.same-events, task.artifact-content]
  versions: ["1.0"]
  edits:
    - on: event
      operation: SubscribeToTask
      replace: { "$.body.artifactUpdate.artifact.parts[*].text": "{{ value }}." }

- name: disconnect-cancels-task
  description: A task is canceled when its sender hangs up.
  rules: [stream.independent]
  edits:
    - on: event
      operation: SendStreamingMessage
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_WORKING'"
      cancelOnHangup: true

- name: subscriber-leaving-cancels-task
  description: A task is canceled when a subscriber hangs up.
  rules: [stream.independent]
  edits: [{ on: event, operation: SubscribeToTask, cancelOnHangup: true }]

- name: disconnect-fails-task
  description: A task fails when its sender hangs up.
  rules: [stream.disconnect-harmless]
  edits:
    - on: event
      operation: SendStreamingMessage
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_WORKING'"
      cancelOnHangup: true
    - on: [reply, event, webhook]
      if: "!@.params.status"
      replace: { "$.body..status[?@ == 'TASK_STATE_CANCELED']": TASK_STATE_FAILED }

- name: subscription-starts-with-update
  description: A subscription starts with a status update in place of the task.
  rules: [subscribe.first-event]
  edits:
    - on: event
      operation: SubscribeToTask
      if: "@.body.task"
      replace:
        $.body:
          statusUpdate: { taskId: "{{ value.task.id }}", contextId: "{{ value.task.contextId }}", status: "{{ value.task.status }}" }

- name: second-subscriber-refused
  description: A task takes only one subscriber.
  rules: [subscribe.live]
  edits:
    - on: event
      operation: SubscribeToTask
      if: "@.visit == 2"
      fail: { error: Internal, message: the queue is taken }

- name: paused-task-not-subscribable
  description: A task that waits for input cannot be subscribed to.
  rules: [subscribe.paused]
  bindings: [jsonrpc, grpc]
  edits:
    - on: event
      operation: SubscribeToTask
      if: "@.body.task.status.state == 'TASK_STATE_INPUT_REQUIRED'"
      fail: { error: UnsupportedOperation }

- name: subscribe-unknown-unsupported
  description: Subscribing to an unknown task gets UnsupportedOperation.
  rules: [subscribe.unknown]
  edits: [{ on: error, operation: SubscribeToTask, error: TaskNotFound, fail: { error: UnsupportedOperation } }]

- name: subscribe-finished-gives-snapshot
  description: Subscribing to a finished task gives the task.
  rules: [subscribe.terminal]
  edits:
    - { on: error, operation: SubscribeToTask, error: UnsupportedOperation, set: { $.operation: GetTask }, retry: true }

- name: subscribe-finished-not-found
  description: Subscribing to a finished task gets TaskNotFound, though GetTask has it.
  rules: [subscribe.terminal]
  edits: [{ on: error, operation: SubscribeToTask, error: UnsupportedOperation, fail: { error: TaskNotFound } }]

- name: stream-fails-at-the-end
  description: An error takes the place of the terminal status of a task that completes.
  rules: [stream.ends-cleanly]
  edits:
    - on: event
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_COMPLETED' && @.index > 2"
      fail: { error: Internal }

- name: failed-task-subscribable
  description: Of the finished tasks, only a failed one can be subscribed to.
  rules: [subscribe.terminal]
  edits:
    - { on: error, operation: SubscribeToTask, if: "search(@.error.message, 'FAILED')", set: { $.operation: GetTask }, retry: true }

- name: subscription-starts-stale
  description: A subscription starts with the task as it was submitted.
  rules: [subscribe.first-event]
  edits: [{ on: event, operation: SubscribeToTask, set: { $.body.task.status: { state: TASK_STATE_SUBMITTED } } }]

- name: subscriber-misses-next-question
  description: A subscriber does not hear that its task waits for input again.
  rules: [stream.delivers]
  versions: ["1.0"]
  edits:
    - on: event
      operation: SubscribeToTask
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_INPUT_REQUIRED'"
      replace: { $.body.statusUpdate.status: { state: TASK_STATE_WORKING } }

- name: chunks-never-append
  description: No chunk has append set, so that each replaces the one before.
  rules: [task.artifact-content]
  edits: [{ on: event, remove: $.body.artifactUpdate.append }]

- name: third-subscriber-starved
  description: A task's third subscriber gets the task, and then nothing.
  rules: [stream.delivers]
  edits: [{ on: event, operation: SubscribeToTask, if: "@.visit == 3 && @.index == 2", stall: true }]
