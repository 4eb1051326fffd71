# The form of errors, and their codes on each binding.
- name: rest-unsupported-is-501
  description: An unsupported operation or version gets HTTP 501.
  rules: [error.status]
  bindings: [rest]
  edits: [{ on: error, error: [UnsupportedOperation, VersionNotSupported], set: { $.error.status: 501 } }]

- name: grpc-not-cancelable-is-aborted
  description: TaskNotCancelable has the status ABORTED.
  rules: [error.status]
  bindings: [grpc]
  edits: [{ on: error, error: TaskNotCancelable, set: { $.error.grpcStatus: ABORTED } }]

- name: rest-statuses-of-1-0-0
  description: Three errors have the HTTP statuses of release 1.0.0.
  rules: [error.status-1-0-0]
  bindings: [rest]
  edits:
    - { on: error, error: TaskNotCancelable, set: { $.error.status: 409 } }
    - { on: error, error: ContentTypeNotSupported, set: { $.error.status: 415 } }
    - { on: error, error: InvalidAgentResponse, set: { $.error.status: 502 } }

- name: grpc-statuses-of-1-0-0
  description: Three errors have the status UNIMPLEMENTED, as in release 1.0.0.
  rules: [error.status-1-0-0]
  bindings: [grpc]
  edits:
    - on: error
      error: [UnsupportedOperation, VersionNotSupported, PushNotificationNotSupported]
      set: { $.error.grpcStatus: UNIMPLEMENTED }

- name: error-without-message
  description: TaskNotFound has an empty message.
  rules: [error.message]
  edits: [{ on: error, error: TaskNotFound, set: { $.error.message: "" } }]

- name: error-data-as-text
  description: A JSON-RPC error's data is a bare string.
  rules: [error.details, jsonrpc.error-info]
  bindings: [jsonrpc]
  edits: [{ on: response, replace: { $.body.error.data: see the log } }]

- name: error-detail-without-type
  description: An error has a second detail with no @type.
  rules: [error.details]
  bindings: [rest]
  edits: [{ on: response, replace: { $.body.error.details: "{{ value + [{'hint': 'try again'}] }}" } }]

- name: jsonrpc-no-error-info
  description: A JSON-RPC error has no ErrorInfo.
  rules: [jsonrpc.error-info]
  bindings: [jsonrpc]
  edits: [{ on: error, set: { $.error.reason: null } }]

- name: rest-no-error-info
  description: An HTTP+JSON error has no ErrorInfo.
  rules: [rest.error-info, send.media-type-error]
  bindings: [rest]
  edits: [{ on: error, set: { $.error.reason: null } }]

- name: grpc-no-error-info
  description: A gRPC error has no ErrorInfo.
  rules: [grpc.error-info, send.media-type-error]
  bindings: [grpc]
  edits: [{ on: error, set: { $.error.reason: null } }]

- name: grpc-details-as-json
  description: The details of a gRPC error are JSON, and not protobuf.
  rules: [grpc.status-details, grpc.error-info]
  bindings: [grpc]
  edits: [{ on: response, replace: { "$.outHeaders['grpc-status-details-bin']": eyJjb2RlIjo1fQ } }]

- name: grpc-foreign-error-domain
  description: The ErrorInfo has another domain.
  rules: [grpc.error-info]
  bindings: [grpc]
  edits: [{ on: error, set: { $.error.domain: agent.example } }]

- name: rest-jsonrpc-code-in-body
  description: The code in an error's body is that of JSON-RPC.
  rules: [rest.error-body]
  bindings: [rest]
  edits: [{ on: response, replace: { $.body.error.code: "{{ error.code }}" } }]

- name: rest-long-text-error
  description: TaskNotFound is a long text outside ASCII, and no JSON.
  rules: [rest.error-body, rest.error-info]
  bindings: [rest]
  edits:
    - on: response
      error: TaskNotFound
      set: { "$.outHeaders['content-type']": text/plain; charset=utf-8 }
      text: "{{ 'é見つかりません🙂' * 400 }}"

- name: rest-problem-details
  description: Errors are problem details.
  rules: [rest.problem-json]
  bindings: [rest]
  edits:
    - on: response
      if: "@.body.error"
      set: { "$.outHeaders['content-type']": application/problem+json }
      replace: { $.body: { title: "{{ error.message }}", status: "{{ status }}" } }

- name: rest-error-inside-stream
  description: An error that is known up front comes as an event under HTTP 200.
  rules: [rest.stream-error]
  bindings: [rest]
  edits: [{ on: error, asEvent: true }]

- name: stream-errors-internal
  description: On streaming calls, an unknown or finished task gives an internal error.
  rules: [send.unknown-task, send.terminal, subscribe.unknown, subscribe.terminal]
  versions: ["1.0"]
  edits:
    - on: error
      operation: [SendStreamingMessage, SubscribeToTask]
      error: [TaskNotFound, UnsupportedOperation]
      fail: { error: Internal }
