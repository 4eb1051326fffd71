# Legal ways to write the same tasks.
- name: no-timestamps
  description: A status has no timestamp.
  edits: [{ on: &outgoing [reply, event, webhook], remove: $.body..status.timestamp }]

- name: timestamps-in-seconds
  description: Timestamps have no fraction, so that many are equal.
  edits: [{ on: *outgoing, replace: { $.body..status.timestamp: "{{ value[:19] }}Z" } }]

- name: timestamps-in-microseconds
  description: Timestamps have six digits after the point.
  edits:
    - { on: *outgoing, replace: { $.body..status.timestamp: "{{ value[:19] }}.{{ (value[20:-1] ~ '000000')[:6] }}Z" } }

- name: timestamps-in-nanoseconds
  description: Timestamps have nine digits after the point.
  edits:
    - on: *outgoing
      replace: { $.body..status.timestamp: "{{ value[:19] }}.{{ (value[20:-1] ~ '000000000')[:9] }}Z" }

- name: no-history
  description: A task has no history.
  edits: [{ on: *outgoing, remove: $.body..history }]

- name: short-history
  description: A task's history has only its latest message.
  edits: [{ on: *outgoing, remove: "$.body..history[:-1]" }]

- name: history-without-agent
  description: A task's history has only the client's messages.
  edits:
    # The cut comes after the choice of messages.
    - on: request
      operation: [GetTask, ListTasks]
      if: "@.params.historyLength > 0 || match(@.params.historyLength, '[1-9][0-9]*')"
      set: { $.params.kept: "{{ params.historyLength | int }}" }
      remove: $.params.historyLength
    - { on: *outgoing, remove: "$.body..history[?@.role == 'ROLE_AGENT']" }
    - { on: reply, if: "@.params.kept", replace: { $.body..history: "{{ value[-params.kept:] }}" } }

- name: no-context-ids
  description: A task names no context. Its events and messages do.
  versions: ["1.0"]
  edits:
    - { on: *outgoing, remove: ["$.body..[?@.id && @.status].contextId", "$[?@.id && @.status].contextId"] }

- name: numeric-ids
  description: Task ids are all digits.
  edits:
    - on: request
      set: { $.numeric: true }
      replace:
        $.params['id','taskId']: &decoded >-
          {% if value is string and value | length == 72 %}{% for pair in value | batch(2)
          %}{{ '0123456789abcdef-'[((pair | join | int) - 10) % 17] }}{% endfor %}{% else %}{{ value }}{% endif %}
        $.params.message.taskId: *decoded
      if: "match(@.params.id, '[0-9]{72}') || match(@.params.taskId, '[0-9]{72}') || match(@.params.message.taskId, '[0-9]{72}')"
    - on: *outgoing
      replace:
        $.body..taskId: &encoded >-
          {% if value | length == 36 %}{% for letter in value
          %}{{ 10 + ('0123456789abcdef-' | split(letter) | first | length) }}{% endfor %}{% else %}{{ value }}{% endif %}
        $.body..[?@.id && @.status].id: *encoded
        $[?@.id && @.status].id: *encoded

- name: unicode-ids
  description: Task ids hold letters outside ASCII, a percent sign, a question mark and a hash.
  setup: { policy: { taskIdPrefix: "täsk%20?#日本+" } }

- name: malformed-ids-refused
  description: A task id is a prefix and a UUID. An id of any other form gets InvalidParams, and not TaskNotFound.
  setup: { policy: { taskIdPrefix: task- } }
  edits:
    - on: error
      error: TaskNotFound
      operation: [GetTask, CancelTask, SubscribeToTask]
      if: "!@.numeric && !match(@.params.id, '.+[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}')"
      fail: { error: InvalidParams }

- name: defaults-written-out
  description: Empty strings, lists and objects, and false, are written out.
  bindings: &json [jsonrpc, rest]
  edits:
    - on: *outgoing
      set:
        $.body..parts[?!@.filename].filename: ""
        $.body..parts[?!@.mediaType].mediaType: ""
        $.body..[?@.messageId && !@.extensions].extensions: []
        $.body..[?@.messageId && !@.referenceTaskIds].referenceTaskIds: []
        $.body..[?@.messageId && !@.taskId].taskId: ""
        $.body..[?@.artifactId && !@.description].description: ""
        $.body[?@.artifact && !@.append].append: false
        $.body[?@.artifact && !@.lastChunk].lastChunk: false
        $.body[?@.id && @.status && !@.artifacts].artifacts: []
    - { on: reply, operation: ListTaskPushNotificationConfigs, if: "!@.body.configs", set: { $.body.configs: [] } }

- name: nulls-written-out
  description: Fields that are not set are written as null.
  versions: ["1.0"]
  bindings: *json
  edits:
    - on: *outgoing
      set:
        $.body..parts[?!@.url].url: null
        $.body..[?@.parts && !@.metadata].metadata: null
        $.body..[?@.state && !@.message].message: null
        $.body[?@.id && @.status && !@.artifacts].artifacts: null
    - { on: [reply, event], if: "@.body.task", set: { $.body.message: null } }
    - { on: reply, operation: [GetTask, CancelTask], if: "!@.body.artifacts", set: { $.body.artifacts: null } }

- name: unknown-fields
  description: Objects at every level have a field that 1.0 does not know.
  bindings: *json
  edits:
    - on: *outgoing
      set:
        $.body..[?@.status || @.state || @.parts || @.artifact].generation: 3
        $.body..parts[*].generation: 3
        $.body.generation: 3
    - on: card
      set: { $.body.generation: 3, $.body.capabilities.generation: 3, "$.body.skills[*].generation": 3 }

- name: numbers-as-text
  description: A list's sizes are written as strings, which ProtoJSON allows.
  versions: ["1.0"]
  bindings: *json
  edits: [{ on: reply, operation: ListTasks, replace: { "$.body['pageSize','totalSize']": "{{ value | string }}" } }]

- name: url-safe-bytes
  description: Bytes are written in the URL-safe alphabet, with no padding.
  versions: ["1.0"]
  bindings: *json
  edits:
    - on: *outgoing
      replace: { "$.body..parts[*].raw": "{{ value | replace('+', '-') | replace('/', '_') | replace('=', '') }}" }

- name: chunks-joined
  description: The store joins the text chunks of an artifact into one part.
  edits:
    - on: reply
      replace:
        $.body..artifacts[?@.parts[1] && !@.parts[?!@.text || @.mediaType || @.metadata]].parts:
          - text: "{{ value | map(attribute='text') | join }}"

- name: history-on-request
  description: A task has a history only when historyLength asks for one.
  edits:
    - on: [reply, event]
      if: "!@.params.historyLength && !@.params.configuration.historyLength"
      remove: $.body..history

- name: history-without-extras
  description: A stored message loses its metadata, extensions and file names, on every binding.
  edits: [{ on: *outgoing, remove: "$.body..history[*]..['metadata','extensions','filename']" }]

- name: signed-file-urls
  description: A file's URL is signed anew each time that it is handed out.
  edits:
    - on: *outgoing
      replace:
        $.body..['artifact','artifacts']..url: "{{ value }}?Expires=1&Signature={{ binding }}-{{ operation }}-{{ visit }}"

- name: history-with-context
  description: A stored message of the client has a note of the agent's before its own text.
  edits:
    - on: *outgoing
      replace: { "$.body..history[?@.role == 'ROLE_USER'].parts[0].text": "The user says: {{ value }}" }

- name: history-repeats-a-message
  description: The history has the client's first message twice, under one id.
  edits:
    - on: reply
      if: "!@.params.historyLength && !@.params.configuration.historyLength"
      replace: { "$.body..history": "{{ value[:1] + value }}" }
