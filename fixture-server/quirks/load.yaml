# Agents that are correct, but not on every call.
- name: lagging-reads
  description: The first three reads of a finished task come from a replica that still shows it at work.
  rules: [get.timely, push.delivered-to-loopback]
  edits:
    - on: reply
      operation: GetTask
      if: "@.visit <= 3 && search(@.body.status.state, 'COMPLETED|FAILED|CANCELED|REJECTED')"
      set: { $.body.status: { state: TASK_STATE_WORKING } }
      remove: $.body.artifacts

- name: one-task-at-a-time
  description: A new task gets an internal error while another is at work.
  needs: [echo-only]
  edits:
    - on: request
      operation: [SendMessage, SendStreamingMessage]
      if: "@.load.isBusy == true && !@.params.message.taskId"
      fail: { error: Internal, message: the agent is busy }

- name: random-errors
  description: One call in 33 gets an internal error.
  edits:
    - { on: request, set: { $.draw: "{{ load.calls % 33 }}" } }
    - { on: request, if: "@.draw == 0 && @.operation != null", fail: { error: Internal } }

- name: random-failures
  description: Like a model that is often out of reach, about one task in five fails.
  setup:
    rules:
      - { when: { startsWith: unlucky }, steps: [state: working, wait: 300ms, { state: failed, say: No luck. }] }
      - steps: [state: working, wait: 300ms, artifact: { name: echo, echo: true }, state: completed]
  edits:
    - { on: request, set: { $.turn: "{{ visit % 5 }}" } }
    - on: request
      if: "@.turn == 0 && @.params.message.parts[0].text && !@.params.message.taskId"
      replace: { "$.params.message.parts[0].text": "unlucky {{ value }}" }

- name: rate-limited
  description: A gateway answers 503, with no Retry-After, to more than ten calls in 50 ms.
  edits: [{ on: request, if: "@.load.recentCalls > 10", fail: { status: 503 } }]
