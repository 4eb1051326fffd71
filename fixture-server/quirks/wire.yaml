# Legal ways to frame and to label the same answers.
- name: sse-crlf
  description: Lines of an event stream end in CRLF, and each event is split across writes.
  bindings: &http [jsonrpc, rest]
  edits: [{ on: frame, sse: { newline: "\r\n", split: true } }]

- name: sse-cr
  description: Lines of an event stream end in a lone CR.
  bindings: *http
  edits: [{ on: frame, sse: { newline: "\r" } }]

- name: sse-multiline
  description: Each event's JSON is spread over many data lines.
  bindings: *http
  edits: [{ on: frame, sse: { multiline: true } }]

- name: sse-no-space
  description: No space follows `data:`.
  bindings: *http
  edits: [{ on: frame, sse: { prefix: "data:" } }]

- name: sse-comments
  description: Each event has a comment and the event, id and retry fields, and the first a byte-order mark.
  bindings: *http
  edits:
    - { on: frame, sse: { lines: [": keep-alive", "event: message", "id: {{ index }}", "retry: 1000"] } }
    - { on: frame, if: "@.index == 1", sse: { start: "\uFEFF" } }

- name: sse-keep-alives
  description: A comment with a blank line of its own comes before each event.
  bindings: *http
  edits: [{ on: frame, sse: { lines: [": ping", "", ""] } }]

- name: sse-named-events
  description: Each event has a name of the agent's own, and an unknown field.
  bindings: *http
  edits: [{ on: frame, sse: { lines: ["event: task-update", "trace: {{ index }}"] } }]

- name: media-type-parameters
  description: Every Content-Type is in mixed case and has a charset.
  bindings: *http
  edits:
    - on: [response, webhook]
      replace: { "$.outHeaders['content-type']": "{{ value | capitalize }}; charset=UTF-8" }

- name: rest-reads-only-json
  description: A body is read only if it is labelled application/json, so any other seems to lack its fields.
  rules: [rest.request-media-type]
  bindings: [rest]
  edits: [{ on: request, if: "search(@.headers['content-type'], 'a2a[+]json')", set: { $.http.body: {} } }]

- name: rest-success-statuses
  description: A send gets HTTP 202, a new config 201, and a delete 204 with no body.
  bindings: [rest]
  edits:
    - { on: response, operation: SendMessage, if: "@.status == 200", set: { $.status: 202 } }
    - { on: response, operation: CreateTaskPushNotificationConfig, if: "@.status == 200", set: { $.status: 201 } }
    - on: response
      operation: DeleteTaskPushNotificationConfig
      if: "@.status == 200"
      set: { $.status: 204 }
      remove: "$.outHeaders['content-type']"
      text: ""

- name: delete-gives-null
  description: The result of a delete is null.
  versions: ["1.0"]
  bindings: [jsonrpc]
  edits: [{ on: response, operation: DeleteTaskPushNotificationConfig, replace: { $.body.result: null } }]

- name: subscribe-get-only
  description: Only GET subscribes over HTTP+JSON.
  bindings: [rest]
  edits:
    - on: request
      operation: SubscribeToTask
      if: "@.http.method == 'POST' && !@.verb"
      fail: { status: 405 }
    - { on: request, set: { $.verb: chosen } }

- name: subscribe-post-only
  description: Only POST subscribes over HTTP+JSON. With GET, the suffix is read as part of the task's id.
  bindings: [rest]
  edits:
    - on: request
      operation: SubscribeToTask
      if: "@.http.method == 'GET' && !@.verb"
      fail: { error: TaskNotFound }
    - { on: request, set: { $.verb: chosen } }

- name: errors-as-events
  description: On JSON-RPC, the error of a streaming call is the one event of a stream.
  bindings: [jsonrpc]
  edits: [{ on: error, asEvent: true }]

- name: jsonrpc-errors-with-status
  description: A JSON-RPC error comes with the HTTP status that it has on HTTP+JSON.
  bindings: [jsonrpc]
  edits: [{ on: response, if: "@.body.error", set: { $.status: "{{ error.status }}" } }]

- name: own-authentication-code
  description: On JSON-RPC, refused credentials get the code -32010 under HTTP 200.
  # Only 0.3 asks for an HTTP status on JSON-RPC.
  rules: [auth.status]
  needs: [auth-required]
  bindings: [jsonrpc]
  edits: [{ on: response, if: "@.status == 401", set: { $.status: 200, $.body.error.code: -32010 } }]

- name: error-info-last
  description: Another detail stands before the ErrorInfo, and an HTTP+JSON error has no status name.
  versions: ["1.0"]
  bindings: *http
  edits:
    - on: response
      replace:
        $.body.error['data','details']: >-
          {{ [{'@type': 'type.googleapis.com/google.rpc.RequestInfo', 'requestId': '1'}] + value }}
      remove: $.body.error.status

- name: batches-served
  description: A JSON-RPC batch gets a list of responses.
  bindings: [jsonrpc]
  edits:
    - { on: request, if: "@.http.body[0].method", set: { $.batch: true, $.http.body: "{{ value[0] }}" } }
    - { on: response, if: "@.batch", replace: { $.body: ["{{ value }}"] } }

- name: extensions-not-echoed
  description: No reply has an A2A-Extensions header.
  edits: [{ on: response, remove: "$.outHeaders['a2a-extensions','x-a2a-extensions']" }]
