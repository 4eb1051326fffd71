# Requests of a client, and exactly the rules that they break.
#
# `to` is a verb and a path, or GRPC and a method. `call` wraps `json` in a JSON-RPC envelope. Each
# request has the right A2A-Version and Content-Type unless `headers` replaces them; null removes one.
# `problem` is part of the reason for which there is no verdict. $TASK is the first task of the case.
# No report may show `s3cret`.

- name: every binding, used correctly
  requests:
    - { to: POST /jsonrpc, call: SendMessage, json: &hello { message: { messageId: a, role: ROLE_USER, parts: [text: tck-multi-turn] } } }
    - { to: POST /rest/message:send, json: { message: { messageId: b, taskId: $TASK, role: ROLE_USER, parts: [text: done] } } }
    - &get { to: POST /jsonrpc, call: GetTask, json: { id: x } }
    - { to: "GET /rest/tasks?pageSize=100&includeArtifacts=true&status=TASK_STATE_WORKING&statusTimestampAfter=2026-01-01T00:00:00Z" }
    - { to: POST /rest/tasks/x:cancel, headers: { content-type: null } }
    - { to: GET /rest/tasks/x:subscribe }
    - { to: GRPC GetTask, bytes: [0, 0, 0, 0, 3, 18, 1, 120] }
    - { to: GRPC ListTasks, bytes: [0, 0, 0, 0, 0] }
- name: what ProtoJSON and HTTP allow
  requests:
    - { to: POST /jsonrpc/, call: ListTasks, json: { pageSize: "10", historyLength: 2.0, contextId: null, status: TASK_STATE_UNSPECIFIED, tenant: "" } }
    - { to: POST /jsonrpc, text: '{"jsonrpc":"2.0","id":"a","method":"ListTasks"}', headers: { content-type: Application/JSON; charset=utf-8 } }
    - { to: "GET /rest/tasks?A2A-Version=1.0", headers: { a2a-version: null } }
    - { to: POST /rest/message:send, json: { message: { messageId: a, role: ROLE_USER, parts: [data: null, raw: "-_8"], metadata: { any_name: 1 } } } }
    - { to: GRPC GetTask, bytes: [1, 0, 0, 0, 23, 31, 139, 8, 0, 0, 0, 0, 0, 2, 3, 19, 98, 76, 4, 0, 131, 206, 77, 195, 3, 0, 0, 0], headers: { grpc-encoding: gzip } }
- name: a retry, and looking for the card elsewhere
  requests:
    - { to: GET /.well-known/agent.json, headers: { a2a-version: null } }
    - { to: GET /.well-known/agent-card.json, headers: { a2a-version: null } }
    - &send { to: POST /jsonrpc, call: SendMessage, json: *hello }
    - *send
- name: a body past the fixture's limit
  script: { policy: { maxRequestBytes: 10 } }
  requests: [*send]

- { name: the base URL in place of the interface's, breaks: [client.interface], requests: [{ to: POST /, call: GetTask, json: { id: x } }] }
- { name: a route without the interface's path, breaks: [client.interface], requests: [to: GET /tasks/x] }
- { name: a binding that the card lacks, quirks: [rest-only], breaks: [client.interface], requests: [*get] }
- { name: the later of two twins, quirks: [twin-interfaces], breaks: [client.interface-order], requests: [&later { <<: *get, to: "POST /jsonrpc?twin=2" }] }
- { name: the later twin as a fallback, quirks: [twin-interfaces], requests: [{ <<: *get, to: "POST /jsonrpc?twin=1" }, *later] }

- name: the tenant on every binding
  quirks: [two-tenants]
  requests:
    - { to: POST /jsonrpc, call: GetTask, json: { id: x, tenant: globex } }
    - { to: GET /rest/acme/tasks/x }
    - { to: GRPC ListTasks, bytes: [0, 0, 0, 0, 6, 10, 4, 97, 99, 109, 101] }
- { name: no tenant, quirks: [tenant], breaks: [client.tenant], requests: [*get] }
- { name: no tenant in the path, quirks: [tenant], breaks: [client.tenant], requests: [to: GET /rest/tasks/x] }
- { name: a tenant that nobody declared, breaks: [client.tenant], requests: [{ to: POST /jsonrpc, call: GetTask, json: { id: x, tenant: acme } }] }

- { name: no version, breaks: [client.version], requests: [*get, { to: GET /rest/tasks/x, headers: { a2a-version: null } }] }
- { name: the old version, breaks: [client.version], requests: [{ to: GRPC ListTasks, bytes: [0, 0, 0, 0, 0], headers: { a2a-version: "0.3" } }] }
- { name: a patch number, breaks: [client.version-patch], requests: [{ to: GET /rest/tasks, headers: { a2a-version: 1.0.1 } }] }

- name: a required extension among others
  quirks: [required-extension]
  requests: [{ to: GET /rest/tasks, headers: { a2a-extensions: "urn:other, urn:a2a-tck:extension:required:v1" } }]
- { name: no required extension, quirks: [required-extension], breaks: [client.extensions], requests: [*get] }
- { name: a header for each extension, breaks: [client.extensions-header], requests: [{ to: GET /rest/tasks, headers: { a2a-extensions: [urn:a, urn:b] } }] }

- name: credentials after the challenge, be they wrong
  quirks: [auth-required]
  problem: refused the credentials of every call
  requests: [to: GET /rest/tasks, { to: GET /rest/tasks, headers: { authorization: bearer s3cret } }]
- name: an expired token, and then a good one
  quirks: [auth-required]
  requests:
    - { to: GET /rest/tasks, headers: { authorization: Bearer s3cret } }
    - { to: GET /rest/tasks, headers: { authorization: Bearer itk-valid-token } }
- name: wrong credentials on gRPC
  quirks: [auth-required]
  problem: refused the credentials of every call
  requests: [{ to: GRPC ListTasks, bytes: [0, 0, 0, 0, 0], headers: { authorization: Bearer s3cret } }]
- name: a key in the query, and the secrets of a webhook
  script:
    card:
      securitySchemes: { key: { apiKeySecurityScheme: { location: query, name: pass } } }
      securityRequirements: [schemes: { key: {} }]
  problem: refused the credentials of every call
  requests:
    - { to: "GET /rest/tasks?pass=s3cret", headers: { x-session-token: s3cret-too } }
    - to: "POST /rest/tasks/x/pushNotificationConfigs?pass=s3cret"
      json: { url: "http://127.0.0.1:1", token: a-s3cret, authentication: { scheme: Bearer, credentials: b-s3cret } }
- name: the secrets of a webhook, in requests that cannot be read
  breaks: [client.operation, client.jsonrpc-envelope]
  requests:
    - to: POST /jsonrpc
      call: tasks/pushNotificationConfig/set
      json: { pushNotificationConfig: { url: "http://me:c-s3cret@127.0.0.1:1/?key=d-s3cret", token: a-s3cret } }
    - { to: POST /jsonrpc, text: '{ "credentials": "b-s3cret", ' }
- name: credentials on all but the stream
  quirks: [auth-required]
  breaks: [client.credentials]
  requests: [to: GET /rest/tasks/x:subscribe, { to: GET /rest/tasks, headers: { authorization: Bearer itk-valid-token } }]
- { name: a key in the wrong place, quirks: [api-key], script: { rules: [reply: hi] }, breaks: [client.credentials], requests: [{ to: GET /rest/tasks, headers: { x-key: s3cret } }] }
- { name: the extended card for nobody, breaks: [client.credentials], requests: [to: GET /rest/extendedAgentCard] }

- { name: a stream that is not offered, quirks: [no-streaming], breaks: [client.capability], requests: [{ to: POST /rest/message:stream, json: *hello }] }
- { name: an extended card that is not offered, quirks: [no-extended-card], breaks: [client.capability], requests: [to: GET /rest/extendedAgentCard] }
- name: a webhook that is not offered
  quirks: [no-push]
  breaks: [client.capability]
  requests: [{ to: POST /rest/message:send, json: { <<: *hello, configuration: { taskPushNotificationConfig: { url: "http://127.0.0.1:1" } } } }]

- { name: a method of 0.3, breaks: [client.operation], requests: [{ to: POST /jsonrpc, call: message/send, json: *hello }] }
- { name: an id that is not escaped, breaks: [client.operation], requests: [to: GET /rest/tasks/folder/a] }
- { name: the wrong verb, breaks: [client.operation], requests: [to: PUT /rest/tasks/x:cancel] }
- { name: an unknown gRPC method, breaks: [client.operation], requests: [{ to: GRPC TaskSubscription, bytes: [0, 0, 0, 0, 0] }] }
- { name: no jsonrpc member, breaks: [client.jsonrpc-envelope], requests: [{ to: POST /jsonrpc, json: { id: 1, method: ListTasks } }] }
- { name: null params, breaks: [client.jsonrpc-envelope], requests: [{ to: POST /jsonrpc, call: ListTasks }] }
- { name: no JSON, breaks: [client.jsonrpc-envelope], requests: [{ to: POST /jsonrpc, text: "{" }] }
- { name: a notification, breaks: [client.jsonrpc-single], requests: [{ to: POST /jsonrpc, json: { jsonrpc: "2.0", method: ListTasks } }] }
- { name: a batch, breaks: [client.jsonrpc-single], requests: [{ to: POST /jsonrpc, json: [{ jsonrpc: "2.0", id: 1, method: ListTasks }] }] }
- { name: the body null, breaks: [client.rest-body], requests: [{ to: POST /rest/tasks/x:cancel, text: "null" }] }
- { name: parameters in the body of a GET, breaks: [client.rest-body], requests: [{ to: GET /rest/tasks, json: { pageSize: 1 } }] }
- { name: bytes that are no message, breaks: [client.grpc-message], requests: [{ to: GRPC GetTask, bytes: [0, 0, 0, 0, 2, 18, 200] }] }
- { name: JSON labelled as text, breaks: [client.media-type], requests: [{ <<: *get, headers: { content-type: text/plain } }] }
- { name: plain JSON on HTTP+JSON, breaks: [client.media-type-rest], requests: [{ to: POST /rest/message:send, json: *hello, headers: { content-type: application/json } }] }

- { name: no message id, breaks: [client.schema], requests: [{ to: POST /rest/message:send, json: { message: { role: ROLE_USER, parts: [text: a] } } }] }
- { name: no task id on gRPC, breaks: [client.schema], requests: [{ to: GRPC GetTask, bytes: [0, 0, 0, 0, 0] }] }
- { name: a flag as Python writes it, breaks: [client.schema], requests: [to: "GET /rest/tasks?includeArtifacts=True"] }
- name: a message of 0.3
  breaks: [client.schema, client.unknown-field]
  requests: [{ to: POST /jsonrpc, call: SendMessage, json: { message: { messageId: a, role: user, parts: [{ kind: text, text: a }] } } }]
- name: proto names and enum numbers
  breaks: [client.json-names]
  requests: [{ to: POST /jsonrpc, call: SendMessage, json: { message: { message_id: a, role: 1, parts: [text: a] } } }]
- { name: a proto name in the query, breaks: [client.json-names], requests: [to: "GET /rest/tasks?page_size=1"] }
- { name: the flag of 0.3, breaks: [client.unknown-field], requests: [{ to: POST /rest/message:send, json: { <<: *hello, configuration: { blocking: true } } }] }
- { name: too large a page, breaks: [client.range], requests: [to: "GET /rest/tasks?pageSize=101"] }
- { name: a negative history, breaks: [client.range], requests: [to: "GET /rest/tasks/x?historyLength=-1"] }

- { name: the agent's role, breaks: [client.role], requests: [{ to: POST /rest/message:send, json: { message: { messageId: a, role: ROLE_AGENT, parts: [text: a] } } }] }
- name: one id for two messages
  breaks: [client.message-id]
  requests: [*send, { to: POST /rest/message:send, json: { message: { messageId: a, role: ROLE_USER, parts: [text: other] } } }]
- name: a task id of the client's own
  breaks: [client.task-id]
  requests: [{ to: POST /rest/message:send, json: { message: { messageId: a, taskId: mine, role: ROLE_USER, parts: [text: a] } } }]
- name: a message to a task that was seen finished, though the agent has purged it
  quirks: [purged-tasks]
  breaks: [client.finished-task]
  requests:
    - { to: POST /rest/message:send, json: { message: { messageId: a, role: ROLE_USER, parts: [text: a] } } }
    - { to: POST /rest/message:send, json: { message: { messageId: b, taskId: $TASK, role: ROLE_USER, parts: [text: b] } } }
- name: another context for a task
  breaks: [client.task-context]
  requests: [*send, { to: POST /rest/message:send, json: { message: { messageId: b, taskId: $TASK, contextId: other, role: ROLE_USER, parts: [text: a] } } }]

- name: 0.3, used correctly
  requests:
    - &old-send
      to: POST /jsonrpc
      headers: { a2a-version: null }
      call: message/send
      json: { message: &old-hello { kind: message, messageId: a, role: user, parts: [{ kind: text, text: a }], taskId: null }, configuration: { blocking: true } }
    - { <<: *old-send, call: tasks/get, json: { id: $TASK, historyLength: 0 } }
    - { <<: *old-send, call: tasks/pushNotificationConfig/get, json: { id: $TASK }, headers: { a2a-version: "0.3" } }
- { name: 0.3 to an agent of 0.3 alone, quirks: [only-0-3], requests: [*old-send] }
- { name: 1.0 to an agent of 0.3 alone, quirks: [only-0-3], breaks: [client.interface], requests: [*get] }
- { name: 0.3 to an agent with tenants, quirks: [tenant], breaks: [client.interface], requests: [*old-send] }
- { name: a message of 1.0 in 0.3, breaks: [client.schema, client.message-kind], requests: [{ <<: *old-send, json: *hello }] }
- name: a message of 0.3 with no kind
  breaks: [client.message-kind]
  requests: [{ <<: *old-send, json: { message: { messageId: a, role: user, parts: [{ kind: text, text: a }] } } }]
- { name: a method of 0.2, breaks: [client.operation], requests: [{ <<: *old-send, call: tasks/send }] }
- name: the extensions header of 0.3
  quirks: [required-extension]
  requests: [{ <<: *old-send, headers: { a2a-version: null, x-a2a-extensions: "urn:a2a-tck:extension:required:v1" } }]
