old:
  - &old-working { kind: task, id: t, contextId: c, status: { state: working } }
  - &old-done { <<: *old-working, status: { state: completed, timestamp: "2027-01-02T10:30:00.123456" } }
  - &old-said { kind: message, messageId: a1, role: agent, parts: [{ kind: text, text: well }] }
  - &old-output { artifactId: a, parts: [{ kind: text, text: one }] }
  - &old-chunk { kind: artifact-update, taskId: t, contextId: c, artifact: *old-output }
  - &old-update { kind: status-update, taskId: t, contextId: c, status: { state: working }, final: false }
  - &old-final { <<: *old-update, status: { state: completed }, final: true }
  - &old-finish { <<: *send, result: *old-done }
cases:
  # The schema, on the wire's JSON
  - { name: a task, version: "0.3", calls: [*old-finish] }
  - { name: a message with no context, version: "0.3", calls: [{ <<: *send, result: *old-said }] }
  - { name: the state unknown, version: "0.3", calls: [{ <<: *get, result: { <<: *old-done, status: { state: unknown } } }] }
  - { name: an error with any data, version: "0.3", calls: [{ <<: *get, error: { code: -32001, message: Gone, data: why } }] }
  - { name: a reply of 1.0, version: "0.3", finds: [schema.required 0 $.kind], calls: [*finish] }
  - name: a state of 1.0
    version: "0.3"
    finds: [schema.enum 0 $.status.state]
    says: got "TASK_STATE_COMPLETED"
    calls: [{ <<: *send, result: { <<: *done, kind: task } }]
  - name: no context
    version: "0.3"
    finds: [schema.required 0 $.contextId]
    calls: [{ <<: *get, result: { kind: task, id: t, status: { state: working } } }]
  - name: a snake_case name
    version: "0.3"
    finds: [schema.field-name 0 $.contextId]
    calls: [{ <<: *get, result: { kind: task, id: t, context_id: c, status: { state: working } } }]
  - { name: an optional null, version: "0.3", finds: [schema.null 0 $.history], calls: [{ <<: *get, result: { <<: *old-done, history: null } }] }
  - { name: a required null, version: "0.3", finds: [schema.required 0 $.contextId], calls: [{ <<: *get, result: { <<: *old-done, contextId: null } }] }
  - name: a message in the history with no kind
    version: "0.3"
    finds: ["schema.message-kind 0 $.history[0].kind"]
    calls: [{ <<: *get, result: { <<: *old-done, history: [{ messageId: m, role: user, parts: [] }] } }]
  - name: a file with two contents
    version: "0.3"
    finds: ["schema.oneof 0 $.parts[0].file"]
    calls: [{ <<: *send, result: { <<: *old-said, parts: [{ kind: file, file: { bytes: AA==, uri: "https://files.example/a" } }] } }]

  # The rules about meaning, with the wire's paths and names
  - name: a blocking send returns early
    version: "0.3"
    finds: [send.blocking 0 $.status.state]
    says: got working
    calls: [{ <<: *send, result: *old-working }]
  - name: back to work
    version: "0.3"
    finds: [task.terminal-final 1 $.status.state]
    says: completed, the terminal state that message/send showed
    calls: [*old-finish, { <<: *get, result: *old-working }]
  - name: a historyLength of 0 has no meaning
    version: "0.3"
    calls: [{ call: GetTask, params: { id: t, historyLength: 0 }, result: { <<: *old-done, history: [*old-said] } }]

  # Streams
  - { name: updates and messages in any order, version: "0.3", calls: [{ <<: *stream, events: [*old-update, *old-said, *old-working, *old-said, *old-final] }] }
  - { name: a final update at work, version: "0.3", calls: [{ <<: *stream, events: [{ <<: *old-update, final: true }] }] }
  - { name: a subscriber gets nothing, version: "0.3", calls: [{ <<: *subscribe, events: [] }] }
  - { name: a close at work, version: "0.3", finds: [stream.stays-open 0], calls: [{ <<: *stream, events: [*old-update] }] }
  - { name: no update is final, version: "0.3", finds: [stream.final 0 $.final], calls: [{ <<: *stream, events: [{ <<: *old-final, final: false }] }] }
  - { name: an event after the final one, version: "0.3", finds: [stream.after-final 0], calls: [{ <<: *stream, events: [*old-final, *old-done] }] }
  - { name: a finished task goes back to work, version: "0.3", finds: [task.terminal-final 0], calls: [{ <<: *stream, events: [*old-done, *old-update] }] }
  - name: events are held back
    version: "0.3"
    finds: [stream.real-time 0]
    calls:
      - &held
        <<: *stream
        at: [0, 3000]
        events:
          - { <<: *old-update, status: { state: working, timestamp: "2027-01-02T10:30:00Z" } }
          - { <<: *old-final, status: { state: completed, timestamp: "2027-01-02T10:30:02Z" } }
  - { name: "a subscriber's are not", version: "0.3", calls: [{ <<: *held, call: SubscribeToTask, params: { id: t } }] }
  - name: an artifact of a stream with no task is lost
    version: "0.3"
    finds: [task.artifacts-kept 1]
    calls: [{ <<: *stream, events: [*old-chunk, *old-final] }, { <<: *get, result: *old-done }]
  - name: a subscriber has missed an artifact
    version: "0.3"
    calls:
      - { <<: *start, result: *old-working }
      - { <<: *subscribe, events: [*old-final] }
      - { <<: *get, result: { <<: *old-done, artifacts: [*old-output] } }

  # Webhooks
  - name: a task, with the token
    version: "0.3"
    calls:
      - &registers { <<: *old-finish, params: { message: *hello, configuration: { taskPushNotificationConfig: { url: "https://hook.example/1", token: secret } } } }
      - &call { webhook: "https://hook.example/1", headers: { content-type: application/json, x-a2a-notification-token: secret }, params: *old-done }
  - { name: without it, version: "0.3", finds: [push.token 1], calls: [*registers, { <<: *call, headers: { content-type: application/json } }] }
  - { name: a body of 1.0, version: "0.3", finds: [push.payload 1], calls: [*registers, { <<: *call, params: { task: *done } }] }

  # Both versions of one agent
  - name: a task reads the same in the other version
    calls:
      - { <<: *send, result: { task: &rich { <<: *done, artifacts: [{ artifactId: a, parts: [{ text: one, mediaType: text/plain }, data: 7] }] } } }
      - &here { <<: *get, result: *rich }
      - { <<: *get, version: "0.3", result: { <<: *old-done, artifacts: [{ artifactId: a, parts: [{ kind: text, text: one }, { kind: data, data: { value: 7 } }] }] } }
      - *here
  - name: it has lost its output there
    finds: [version.same-task 2]
    calls: [{ <<: *send, result: { task: *rich } }, *here, { <<: *get, version: "0.3", result: *old-done }, *here]
  - name: the other version does not know it
    calls: [{ <<: *send, result: { task: *rich } }, *here, { <<: *get, version: "0.3", error: { code: -32001, message: Gone } }, *here]

  # Clients
  - { name: a client of 0.3 names no version, version: "0.3", watched: true, calls: [*old-finish] }
  - name: a method of 0.3 under the header of 1.0
    version: "0.3"
    watched: true
    finds: [client.operation 0]
    calls: [{ <<: *old-finish, headers: { a2a-version: "1.0" } }]
