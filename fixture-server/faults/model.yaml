# The data model.
- name: flat-result-with-kind
  description: A send answers with the bare task and a `kind`, as in 0.3.
  rules: [schema.oneof, schema.legacy-kind]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits:
    - { on: reply, operation: SendMessage, replace: { $.body: "{{ dict(value.task or value.message, kind='task') }}" } }

- name: parts-with-kind
  description: Text parts have the `kind` of 0.3.
  rules: [schema.legacy-kind]
  bindings: [jsonrpc, rest]
  edits: [{ on: [reply, event], set: { "$.body..parts[?@.text].kind": text } }]

- name: roles-in-lower-case
  description: Roles are `user` and `agent`, as in 0.3.
  rules: [schema.enum]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: [reply, event], replace: { $.body..role: "{{ value[5:] | lower }}" } }]

- name: roles-as-numbers
  description: GetTask writes roles as numbers.
  rules: [schema.enum]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, operation: GetTask, replace: { "$.body..[?@ == 'ROLE_USER']": 1 } }]

- name: rejected-has-no-state
  description: A rejected task has no state.
  rules: [schema.required]
  edits: [{ on: [reply, event], remove: "$.body..status[?@ == 'TASK_STATE_REJECTED']" }]

- name: canceled-misspelled
  description: A canceled task is TASK_STATE_CANCELLED.
  rules: [schema.enum]
  bindings: [jsonrpc, rest]
  edits: [{ on: [reply, event], replace: { "$.body..status[?@ == 'TASK_STATE_CANCELED']": TASK_STATE_CANCELLED } }]

- name: snake-case-fields
  description: An artifact's id is under artifact_id.
  rules: [schema.field-name]
  bindings: [jsonrpc, rest]
  edits: [{ on: [reply, event], rename: { $.body..artifactId: artifact_id } }]

- name: snake-case-in-last-event
  description: Only the last event of a stream has task_id.
  rules: [schema.field-name]
  bindings: [jsonrpc, rest]
  edits: [{ on: event, if: "@.final == true", rename: { $.body.statusUpdate.taskId: task_id } }]

- name: message-without-parts
  description: A status message has an empty list of parts.
  rules: [schema.required]
  versions: ["1.0"]
  edits: [{ on: [reply, event], set: { $.body..status.message.parts: [] } }]

- name: artifact-without-parts
  description: An artifact has no parts.
  rules: [schema.required]
  edits: [{ on: [reply, event], remove: ["$.body..artifacts[*].parts", $.body..artifact.parts] }]

- name: event-without-context
  description: An artifact update has no contextId.
  rules: [schema.required]
  edits: [{ on: event, remove: $.body.artifactUpdate.contextId }]

- name: metadata-as-text
  description: A task's metadata is JSON inside a string.
  rules: [schema.type]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, set: { $.body.task.metadata: '{"cost": 1}' } }]

- name: file-bytes-not-base64
  description: A file's bytes are plain text.
  rules: [schema.type]
  bindings: [jsonrpc, rest]
  edits: [{ on: [reply, event], replace: { "$.body..parts[*].raw": "plain text!" } }]

- name: part-with-two-contents
  description: A data part also has an empty text.
  rules: [schema.oneof]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: [reply, event], set: { "$.body..parts[?@.data].text": "" } }]

- name: null-data-lost
  description: A part whose data is null comes back with no content.
  rules: [schema.oneof]
  versions: ["1.0"]
  edits: [{ on: [reply, event], remove: "$.body..parts[?@.data == null].data" }]

- name: timestamps-with-offset
  description: Timestamps end in +00:00.
  rules: [schema.timestamp]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: [reply, event], replace: { $.body..status.timestamp: "{{ value[:-1] }}+00:00" } }]

- name: timestamps-without-zone
  description: Only the timestamps of events lack their Z.
  rules: [schema.timestamp]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: event, replace: { $.body.statusUpdate.status.timestamp: "{{ value[:-1] }}" } }]

- name: part-metadata-spread
  description: The keys of a part's metadata stand on the part itself.
  rules: [part.metadata]
  bindings: [jsonrpc, rest]
  edits:
    - on: reply
      operation: SendMessage
      replace: { "$.body..parts[?@.metadata]": "{{ dict(value, **value.metadata) }}" }
      remove: "$.body..history[*].parts[*].metadata"

- name: artifacts-share-an-id
  description: Each artifact of a task is there twice, under one id.
  rules: [artifact.unique-id]
  edits: [{ on: reply, replace: { $.body..artifacts: "{{ value + value }}" } }]

- name: chunks-stored-apart
  description: Each appended chunk is stored as an artifact of its own.
  rules: [artifact.unique-id, task.artifact-content]
  edits:
    - on: reply
      operation: GetTask
      if: "@.body.artifacts[?@.name == 'result'].parts[1]"
      replace:
        $.body.artifacts: "{{ [dict(value[0], parts=value[0].parts[:1]), dict(value[0], parts=value[0].parts[1:])] }}"

- name: output-in-status-messages
  description: The output comes as a run of status messages, and there is no artifact.
  rules: [artifact.for-output]
  edits:
    - { on: [reply, event, webhook], remove: $.body..artifacts }
    - on: event
      if: "@.body.artifactUpdate"
      repeat: 5
      replace:
        $.body:
          statusUpdate:
            taskId: "{{ value.artifactUpdate.taskId }}"
            contextId: "{{ value.artifactUpdate.contextId }}"
            status:
              state: TASK_STATE_WORKING
              message: { messageId: "token-{{ index }}", role: ROLE_AGENT, parts: "{{ value.artifactUpdate.artifact.parts }}" }

- name: answer-has-user-role
  description: The agent's message has the role ROLE_USER.
  rules: [message.role]
  edits: [{ on: [reply, event], set: { $.body..message.role: ROLE_USER } }]

- name: answer-without-context
  description: The agent's message names no context.
  rules: [message.context]
  edits: [{ on: [reply, event], remove: $.body..message.contextId }]

- name: answer-reuses-message-id
  description: The agent's message has the id of the client's.
  rules: [message.own-id]
  edits: [{ on: [reply, event], set: { $.body.message.messageId: "{{ params.message.messageId }}" } }]

- name: status-message-of-another-task
  description: A status message names another task.
  rules: [message.belongs]
  edits: [{ on: [reply, event], set: { $.body..status.message.taskId: another-task } }]

- name: auth-required-unexplained
  description: A task that waits for authorization has no status message.
  rules: [auth-required.message]
  edits: [{ on: [reply, event], remove: "$.body..[?@.state == 'TASK_STATE_AUTH_REQUIRED'].message" }]
