# Envelopes, media types, framing and routes.
- name: only-speaks-0-3
  description: The card says 1.0, and the endpoint knows only the methods of 0.3.
  rules: [interface.answers]
  bindings: [jsonrpc]
  edits: [{ on: request, fail: { error: MethodNotFound } }]

- name: rest-other-routes
  description: The HTTP+JSON routes are not those of the specification.
  rules: [interface.answers]
  bindings: [rest]
  edits: [{ on: request, fail: { status: 404, message: no such route } }]

- name: grpc-drops-file-names
  description: A task that is read over gRPC has lost its parts' file names.
  rules: [binding.equivalent, task.artifact-content]
  bindings: [grpc]
  edits: [{ on: reply, operation: GetTask, remove: "$.body..parts[*].filename" }]

- name: rest-drops-incoming-extensions
  description: A message that comes in over HTTP+JSON loses its extensions.
  rules: [binding.equivalent]
  bindings: [rest]
  edits: [{ on: request, remove: $.params.message.extensions }]

- name: grpc-null-becomes-zero
  description: Over gRPC, a null inside metadata comes back as 0.
  rules: [binding.equivalent]
  bindings: [grpc]
  edits: [{ on: reply, replace: { "$.body..metadata..[?@ == null]": 0 } }]

- name: grpc-files-encoded-twice
  description: Over gRPC, the bytes of a file are its base64 text.
  rules: [binding.equivalent, task.artifact-content]
  bindings: [grpc]
  edits: [{ on: [reply, event], replace: { "$.body..parts[?@.raw == 'dGNr'].raw": ZEdOcg== } }]

- name: rest-has-no-history
  description: Unless historyLength is given, only HTTP+JSON leaves the history out.
  rules: [binding.equivalent]
  bindings: [rest]
  edits: [{ on: reply, operation: GetTask, if: "!@.params.historyLength", remove: $.body.history }]

- name: jsonrpc-version-missing
  description: A response has no jsonrpc member.
  rules: [jsonrpc.envelope]
  bindings: [jsonrpc]
  edits: [{ on: [response, frame], remove: $.body.jsonrpc }]

- name: jsonrpc-result-and-error
  description: The last event of a stream has a null error beside its result.
  rules: [jsonrpc.envelope]
  bindings: [jsonrpc]
  edits: [{ on: frame, if: "@.final == true", set: { $.body.error: null } }]

- name: jsonrpc-bare-events
  description: The events of a stream have no envelope.
  rules: [jsonrpc.envelope]
  bindings: [jsonrpc]
  edits: [{ on: frame, if: "@.body.result", replace: { $.body: "{{ value.result }}" } }]

- name: jsonrpc-failure-as-result
  description: A stream ends with a failure inside `result`.
  rules: [schema.oneof]
  versions: ["1.0"]
  bindings: [jsonrpc]
  edits:
    - on: event
      operation: SendStreamingMessage
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_FAILED'"
      replace: { $.body: { error: { code: -32603, message: the task timed out } } }

- name: jsonrpc-wrong-id
  description: Replies and events have another id than their request.
  rules: [jsonrpc.id]
  bindings: [jsonrpc]
  edits: [{ on: [response, frame], if: "@.body.result", set: { $.body.id: another } }]

- name: jsonrpc-id-as-text
  description: A numeric id comes back as a string.
  rules: [jsonrpc.id]
  bindings: [jsonrpc]
  edits: [{ on: [response, frame], if: "@.body.id >= 0", set: { $.body.id: "{{ value | string }}" } }]

- name: jsonrpc-last-event-without-id
  description: Only the last event of a stream has a null id.
  rules: [jsonrpc.id]
  bindings: [jsonrpc]
  edits: [{ on: frame, if: "@.final == true", set: { $.body.id: null } }]

- name: jsonrpc-code-as-text
  description: An error's code is a string.
  rules: [jsonrpc.error-object]
  bindings: [jsonrpc]
  edits: [{ on: response, replace: { $.body.error.code: "{{ value | string }}" } }]

- name: jsonrpc-labelled-as-text
  description: Replies are labelled text/plain.
  rules: [jsonrpc.media-type]
  bindings: [jsonrpc]
  edits: [{ on: response, if: "@.body.jsonrpc", set: { "$.outHeaders['content-type']": text/plain } }]

- name: jsonrpc-result-with-error-status
  description: The result of a send comes with HTTP 400.
  rules: [jsonrpc.success-status]
  bindings: [jsonrpc]
  edits: [{ on: response, operation: SendMessage, if: "@.body.result", set: { $.status: 400 } }]

- name: jsonrpc-parse-error-internal
  description: A body that is no JSON gets an internal error.
  rules: [jsonrpc.parse-error, input.internal-error]
  bindings: [jsonrpc]
  edits: [{ on: error, error: JsonParse, fail: { error: Internal } }]

- name: jsonrpc-parse-error-from-framework
  description: A body that is no JSON gets the web framework's own page.
  rules: [jsonrpc.parse-error, jsonrpc.envelope]
  bindings: [jsonrpc]
  edits:
    - on: response
      error: JsonParse
      set: { $.status: 400, "$.outHeaders['content-type']": text/html }
      text: <h1>Bad Request</h1>

- name: jsonrpc-invalid-request-as-params
  description: A request with no jsonrpc member gets InvalidParams.
  rules: [jsonrpc.invalid-request]
  bindings: [jsonrpc]
  edits: [{ on: error, error: InvalidRequest, if: "!@.http.body.jsonrpc", fail: { error: InvalidParams } }]

- name: jsonrpc-object-as-id
  description: A request whose id is an object is served.
  rules: [jsonrpc.invalid-request]
  bindings: [jsonrpc]
  edits: [{ on: request, if: "@.http.body.id.*", set: { $.http.body.id: 1 } }]

- name: jsonrpc-unknown-method-unsupported
  description: An unknown method gets UnsupportedOperation.
  rules: [jsonrpc.unknown-method]
  bindings: [jsonrpc]
  edits: [{ on: error, error: MethodNotFound, fail: { error: UnsupportedOperation } }]

- name: jsonrpc-zero-id-refused
  description: The id 0 is taken for a missing one.
  rules: [jsonrpc.any-id]
  bindings: [jsonrpc]
  edits: [{ on: request, if: "@.http.body.id == 0", fail: { error: InvalidRequest } }]

- name: jsonrpc-params-required
  description: A request with no params is refused.
  rules: [jsonrpc.optional-params]
  bindings: [jsonrpc]
  edits: [{ on: reply, if: "!@.http.body.params", fail: { error: InvalidParams } }]

- name: jsonrpc-notification-answered
  description: A notification gets a response.
  rules: [jsonrpc.notification]
  bindings: [jsonrpc]
  edits: [{ on: request, if: "@.http.body.method && !@.http.body.id", set: { $.http.body.id: null } }]

- name: jsonrpc-batch-crashes
  description: A batch gets an internal error.
  rules: [jsonrpc.batch]
  bindings: [jsonrpc]
  edits: [{ on: error, if: "@.http.body[0]", fail: { error: Internal } }]

- name: rest-reply-is-no-json
  description: A list is written in Python's notation.
  rules: [rest.json]
  bindings: [rest]
  edits: [{ on: response, operation: ListTasks, if: "@.status == 200", text: "{'tasks': []}" }]

- name: rest-labelled-as-json
  description: Replies are labelled application/json, as in 1.0.0.
  rules: [rest.media-type]
  bindings: [rest]
  edits: [{ on: response, if: "@.body != null", set: { "$.outHeaders['content-type']": application/json } }]

- name: rest-events-in-envelopes
  description: The events of an HTTP+JSON stream are wrapped as JSON-RPC responses.
  rules: [schema.oneof]
  bindings: [rest]
  edits: [{ on: frame, replace: { $.body: { jsonrpc: "2.0", id: 1, result: "{{ value }}" } } }]

- name: sse-labelled-as-json
  description: A stream is labelled application/json.
  rules: [sse.media-type]
  bindings: [jsonrpc, rest]
  edits:
    - on: response
      replace: { "$.outHeaders[?@ == 'text/event-stream']": application/json }

- name: sse-as-json-lines
  description: A stream is one JSON document to a line, with no `data:`.
  rules: [sse.framing, stream.real-time]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: frame, sse: { prefix: "", end: "\n" } }]

- name: sse-events-run-together
  description: Each event ends in one line end.
  rules: [sse.framing, stream.real-time]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: frame, sse: { end: "\n" } }]

- name: sse-last-event-unfinished
  description: Only the last event lacks its blank line.
  rules: [sse.framing]
  bindings: [jsonrpc, rest]
  edits: [{ on: frame, if: "@.final == true", sse: { end: "\n" } }]

- name: sse-unfinished-long-line
  description: In place of the last event come 4 MB with no line end.
  rules: [sse.framing]
  bindings: [jsonrpc, rest]
  edits: [{ on: frame, if: "@.final == true", text: "{{ 'x' * 4000000 }}", sse: { end: "" } }]

- name: grpc-unframed-reply
  description: A task that is read has no length before it.
  rules: [grpc.framing]
  bindings: [grpc]
  edits: [{ on: response, operation: GetTask, if: "@.error == null", text: no frame }]

- name: grpc-status-in-headers
  description: The status of a call comes before its message, among the headers.
  rules: [grpc.framing]
  bindings: [grpc]
  edits: [{ on: response, operation: GetTask, if: "@.error == null", set: { "$.outHeaders['grpc-status']": "0" } }]

- name: grpc-labelled-as-json
  description: A gRPC reply has the content-type of JSON.
  rules: [grpc.framing]
  bindings: [grpc]
  edits: [{ on: response, operation: GetTask, set: { "$.outHeaders['content-type']": application/json } }]

- name: grpc-unlabelled
  description: A gRPC reply has no content-type.
  rules: [grpc.framing]
  bindings: [grpc]
  edits: [{ on: response, operation: GetTask, remove: "$.outHeaders['content-type']" }]

- name: rest-other-config-routes
  description: Only the routes of push configs are not those of the specification.
  rules: [push.listed, rest.error-info, input.error-code]
  bindings: [rest]
  edits:
    - on: request
      if: "search(@.http.path, 'pushNotificationConfigs')"
      fail: { status: 404, message: no such route }

- name: rest-other-extended-card-route
  description: Only the extended card is at another path.
  rules: [extended-card.offered]
  bindings: [rest]
  edits: [{ on: request, operation: GetExtendedAgentCard, fail: { status: 404, message: no such route } }]

- name: reply-stalls-midway
  description: A task that is read stops after its first bytes, and the connection stays open.
  bindings: [jsonrpc, rest]
  edits:
    - on: response
      operation: GetTask
      if: "@.error == null"
      text: "{{ (body | tojson)[:40] }}"
      afterwards: true
      stall: true

- name: delete-without-result
  description: As with a serializer that leaves null out, the response to a delete has neither result nor error.
  rules: [jsonrpc.envelope]
  bindings: [jsonrpc]
  edits: [{ on: response, operation: DeleteTaskPushNotificationConfig, remove: $.body.result }]
