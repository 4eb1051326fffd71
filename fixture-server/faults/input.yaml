# Invalid input, versions, extensions and tenants.
- name: message-id-optional
  description: A message with no id is taken.
  rules: [input.required]
  edits:
    - on: error
      if: "@.error.field == 'message.messageId'"
      set: { $.params.message.messageId: made-up }
      retry: true

- name: role-optional-on-sends
  description: A message with no role is taken.
  rules: [input.required]
  edits:
    - on: request
      if: "!@.params.message.role || @.params.message.role == 'ROLE_UNSPECIFIED'"
      set: { $.params.message.role: ROLE_USER }

- name: streams-not-validated
  description: Only a streaming message with no parts is taken.
  rules: [input.required]
  versions: ["1.0"]
  edits:
    - on: request
      operation: SendStreamingMessage
      if: "!@.params.message.parts[0]"
      set: { $.params.message.parts: [text: ""] }

- name: no-parts-crashes
  description: A message with no parts gives an internal error.
  rules: [input.internal-error]
  edits: [{ on: error, if: "@.error.field == 'message.parts'", fail: { error: Internal } }]

- name: rest-malformed-body-crashes
  description: A body that is no JSON gets HTTP 500.
  rules: [input.internal-error]
  bindings: [rest]
  edits: [{ on: error, error: JsonParse, fail: { error: Internal } }]

- name: bad-page-token-crashes
  description: A made-up page token gives an internal error.
  rules: [input.internal-error]
  versions: ["1.0"]
  edits: [{ on: error, if: "@.error.field == 'pageToken'", fail: { error: Internal } }]

- name: bad-page-token-restarts
  description: A made-up page token gives the first page.
  rules: [input.values]
  versions: ["1.0"]
  edits: [{ on: error, if: "@.error.field == 'pageToken'", remove: $.params.pageToken, retry: true }]

- name: two-contents-taken
  description: A part with both text and data is taken.
  rules: [input.types]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, remove: "$.params.message.parts[?@.text].data" }]

- name: bad-page-size-ignored
  description: A pageSize that is no number is ignored.
  rules: [input.types]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, if: "match(@.params.pageSize, '[a-z]+')", remove: $.params.pageSize }]

- name: epoch-time-filter-taken
  description: statusTimestampAfter may be a number.
  rules: [input.types]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits:
    - on: request
      if: "@.params.statusTimestampAfter > 0 || match(@.params.statusTimestampAfter, '[0-9]+')"
      remove: $.params.statusTimestampAfter

- name: page-size-clamped
  description: A pageSize out of range is taken as 1.
  rules: [input.values]
  versions: ["1.0"]
  edits:
    - on: error
      if: "@.error.field == 'pageSize' && !match(@.params.pageSize, '[a-z]+')"
      set: { $.params.pageSize: 1 }
      retry: true

- name: negative-history-ignored
  description: GetTask ignores a negative historyLength.
  rules: [input.values]
  versions: ["1.0"]
  edits:
    - on: request
      operation: GetTask
      if: "@.params.historyLength < 0 || match(@.params.historyLength, '-.*')"
      remove: $.params.historyLength

- name: unknown-status-ignored
  description: A status filter that names no state is ignored.
  rules: [input.values]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits:
    - on: error
      operation: ListTasks
      error: InvalidParams
      if: "@.params.status"
      remove: $.params.status
      retry: true

- name: bad-params-as-invalid-request
  description: Invalid parameters get InvalidRequest.
  rules: [input.error-code]
  bindings: [jsonrpc]
  edits: [{ on: error, error: InvalidParams, fail: { error: InvalidRequest } }]

- name: unknown-fields-refused
  description: A message with an unknown field is refused.
  rules: [input.unknown-fields]
  bindings: [jsonrpc, rest]
  edits:
    - on: request
      set:
        $.unknown: >-
          {{ (params.message if params.message is mapping else {}) | reject('in', ['messageId', 'contextId',
          'taskId', 'role', 'parts', 'metadata', 'extensions', 'referenceTaskIds']) | list }}
    - { on: request, if: "@.unknown[0]", fail: { error: InvalidParams } }

- name: version-ignored
  description: A2A-Version is never read.
  rules: [version.unsupported, version.missing]
  needs: [only-1-0]
  edits: [{ on: request, set: { "$.headers['a2a-version']": "1.0" } }]

- name: version-ignored-on-subscribe
  description: Only SubscribeToTask serves any version.
  rules: [version.unsupported]
  edits: [{ on: request, operation: SubscribeToTask, set: { "$.headers['a2a-version']": "1.0" } }]

- name: version-ignored-on-config-delete
  description: Only the deletion of a push config serves any version.
  rules: [version.unsupported]
  edits: [{ on: request, operation: DeleteTaskPushNotificationConfig, set: { "$.headers['a2a-version']": "1.0" } }]

- name: version-minor-ignored
  description: Any 1.x is served.
  rules: [version.unsupported]
  edits: [{ on: request, if: "match(@.headers['a2a-version'], '1[.].*')", set: { "$.headers['a2a-version']": "1.0" } }]

- name: version-empty-is-latest
  description: An empty version is read as 1.0.
  rules: [version.missing]
  needs: [only-1-0]
  edits: [{ on: request, if: "@.headers['a2a-version'] == ''", set: { "$.headers['a2a-version']": "1.0" } }]

- name: version-patch-refused
  description: A version with a patch number is refused.
  rules: [version.patch]
  edits: [{ on: request, if: "match(@.headers['a2a-version'], '1[.]0[.].*')", fail: { error: VersionNotSupported } }]

- name: version-only-in-header
  description: The version is not read from the query.
  rules: [version.query]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, if: "search(@.http.query, 'A2A-Version')", fail: { error: VersionNotSupported } }]

- name: required-extension-not-enforced
  description: A streaming message need not declare the required extension.
  rules: [extension.required]
  needs: [required-extension]
  edits:
    - on: request
      operation: SendStreamingMessage
      set: { "$.headers['a2a-extensions']": "urn:a2a-tck:extension:required:v1" }

- name: extensions-in-old-header
  description: Extensions are read only from X-A2A-Extensions.
  rules: [extension.declared]
  needs: [required-extension]
  edits: [{ on: request, set: { "$.headers['a2a-extensions']": "{{ headers['x-a2a-extensions'] or '' }}" } }]

- name: extensions-not-split
  description: A list of extensions is taken for one URI.
  rules: [extension.declared]
  needs: [required-extension]
  edits: [{ on: request, if: "search(@.headers['a2a-extensions'], ',')", remove: "$.headers['a2a-extensions']" }]

- name: unknown-extension-refused
  description: An extension that the agent does not know is refused.
  rules: [extension.unknown]
  edits:
    - on: request
      if: "@.headers['a2a-extensions'] && !search(@.headers['a2a-extensions'], 'a2a-tck:extension:')"
      fail: { error: UnsupportedOperation }

- name: tenant-routes-missing
  description: The card declares a tenant, and no route has it.
  rules: [interface.answers]
  needs: [tenant]
  bindings: [rest]
  edits: [{ on: request, if: "@.params.tenant", fail: { status: 404, message: no such route } }]

- name: tenant-list-route-missing
  description: Only ListTasks is not served under the tenant.
  rules: [tenant.routed, list.works]
  needs: [tenant]
  bindings: [rest]
  edits: [{ on: reply, operation: ListTasks, fail: { status: 404, message: no such route } }]

- name: invalid-message-stored
  description: A message with no role is taken, and comes back so in the task's history.
  rules: [input.required, input.invalid-output]
  edits:
    - on: request
      if: "@.params.message.parts && (!@.params.message.role || @.params.message.role == 'ROLE_UNSPECIFIED')"
      set: { $.params.message.role: ROLE_USER, $.params.lacks: role }
    - { on: reply, if: "@.params.lacks", remove: "$.body.task.history[0].role" }

- name: null-refused
  description: A configuration that is null is refused.
  rules: [input.defaults]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, if: "@.params.configuration == null", fail: { error: InvalidParams } }]

- name: malformed-version-crashes
  description: A version that is no number gives an internal error.
  rules: [input.internal-error, version.unsupported]
  versions: ["1.0"]
  edits: [{ on: request, if: "search(@.headers['a2a-version'], '[a-z]')", fail: { error: Internal } }]

- name: cancel-needs-a-body
  description: A cancel with no body and no Content-Type gets HTTP 415.
  rules: [input.forms]
  bindings: [rest]
  edits: [{ on: request, operation: CancelTask, if: "!@.headers['content-type']", fail: { status: 415 } }]

- name: empty-json-body-refused
  description: A POST that is labelled as JSON and has no body is refused.
  rules: [input.forms]
  bindings: [rest]
  edits: [{ on: request, if: "@.http.method == 'POST' && @.headers['content-type'] && @.http.body == ''", fail: { error: InvalidParams } }]

- name: path-field-in-body-refused
  description: A config is refused if its body repeats the task of its path.
  rules: [input.forms]
  bindings: [rest]
  edits: [{ on: request, operation: CreateTaskPushNotificationConfig, if: "@.http.body.taskId", fail: { error: InvalidParams } }]

- name: charset-refused
  description: A request whose Content-Type names a charset is refused.
  rules: [input.forms]
  bindings: [jsonrpc]
  edits: [{ on: request, if: "search(@.headers['content-type'], 'charset')", fail: { error: InvalidRequest } }]

- name: stream-needs-accept
  description: A streaming call that accepts any media type gets HTTP 406.
  rules: [input.forms]
  bindings: [rest]
  edits: [{ on: request, operation: SubscribeToTask, if: "@.headers.accept == '*/*'", fail: { status: 406 } }]

- name: grpc-proto-label-refused
  description: A call that is labelled application/grpc+proto is refused.
  rules: [input.forms]
  bindings: [grpc]
  edits: [{ on: request, if: "@.headers['content-type'] == 'application/grpc+proto'", fail: { error: InvalidParams } }]

- name: null-page-token-refused
  description: A pageToken that is null is refused.
  rules: [input.defaults]
  bindings: [jsonrpc]
  edits: [{ on: request, if: "@.params.pageToken == null", fail: { error: InvalidParams } }]

- name: number-as-string-refused
  description: A pageSize that is written as a string of digits is refused.
  rules: [input.spellings]
  bindings: [jsonrpc]
  edits: [{ on: request, if: "match(@.params.pageSize, '[0-9]+')", fail: { error: InvalidParams } }]

- name: url-safe-bytes-refused
  description: Bytes in URL-safe base64 are refused.
  rules: [input.spellings]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, if: "@.params.message.parts[?search(@.raw, '[_-]')]", fail: { error: InvalidParams } }]

- name: flag-as-number-taken
  description: includeArtifacts may be a number.
  rules: [input.types]
  versions: ["1.0"]
  bindings: [jsonrpc]
  edits: [{ on: request, if: "@.params.includeArtifacts > 0", remove: $.params.includeArtifacts }]

- name: config-token-as-array-crashes
  description: A config whose token is an array gives an internal error.
  rules: [input.internal-error]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, if: "@.params.token[0]", fail: { error: Internal } }]

- name: one-required-extension-is-enough
  description: Of two required extensions, only the first has to be declared.
  rules: [extension.required]
  needs: [two-required-extensions]
  edits:
    - on: request
      if: "@.headers['a2a-extensions'] == 'urn:a2a-tck:extension:required:v1'"
      set: { "$.headers['a2a-extensions']": "{{ value }},urn:a2a-tck:extension:also-required:v1" }

- name: extensions-not-trimmed
  description: A space after a comma is taken for part of the next extension's URI.
  rules: [extension.declared]
  needs: [required-extension]
  edits: [{ on: request, replace: { "$.headers['a2a-extensions']": "{{ value | replace(', ', ',%20') }}" } }]

- name: empty-task-id-looked-up
  description: A message whose taskId is an empty string gets TaskNotFound.
  rules: [input.defaults]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits:
    - on: request
      operation: [SendMessage, SendStreamingMessage]
      if: "@.http.body.message.taskId == '' || @.http.body.params.message.taskId == ''"
      fail: { error: TaskNotFound }
