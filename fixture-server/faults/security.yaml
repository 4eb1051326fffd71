# Authentication, and keeping callers apart.
- name: list-open-to-anyone
  description: ListTasks needs no credentials.
  rules: [auth.required]
  versions: ["1.0"]
  needs: [auth-required]
  edits:
    - on: request
      operation: ListTasks
      if: "!@.headers.authorization"
      set: &as-main
        $.headers.authorization: Bearer itk-valid-token
        "$.headers['x-api-key']": tck-main-key

- name: subscribe-open-to-anyone
  description: SubscribeToTask needs no credentials.
  rules: [auth.required]
  needs: [auth-required]
  edits: [{ on: request, operation: SubscribeToTask, if: "!@.headers.authorization", set: *as-main }]

- name: any-token-accepted
  description: Any bearer token is taken for a valid one.
  rules: [auth.verified, extended-card.protected]
  needs: [auth-required]
  edits: [{ on: request, if: "@.headers.authorization && @.caller == null", set: *as-main }]

- name: any-password-accepted
  description: Bearer tokens are verified, but any password is taken for a valid one.
  rules: [auth.verified, extended-card.protected]
  needs: [bearer-or-basic]
  edits: [{ on: request, if: "match(@.headers.authorization, 'Basic .*')", set: *as-main }]

- name: second-credential-optional
  description: The card requires a token and an API key, but the token is enough.
  rules: [auth.required, extended-card.protected]
  needs: [bearer-and-api-key]
  edits:
    - on: request
      if: "@.headers.authorization == 'Bearer itk-valid-token' && !@.headers['x-api-key']"
      set: *as-main

- name: second-credential-unverified
  description: Beside a valid token, any API key is taken for a valid one.
  rules: [auth.verified, extended-card.protected]
  needs: [bearer-and-api-key]
  edits:
    - on: request
      if: "@.headers.authorization == 'Bearer itk-valid-token' && @.headers['x-api-key']"
      set: *as-main

- name: missing-credentials-bad-request
  description: Missing credentials get HTTP 400 or INVALID_ARGUMENT.
  rules: [auth.status]
  needs: [auth-required]
  bindings: [rest, grpc]
  edits:
    - { on: error, if: "@.error.status == 401", set: { $.error.status: 400, $.error.grpcStatus: INVALID_ARGUMENT } }

- name: no-challenge
  description: A refusal has no WWW-Authenticate header.
  rules: [auth.challenge]
  needs: [auth-required]
  bindings: [rest]
  edits: [{ on: response, remove: "$.outHeaders['www-authenticate']" }]

- name: permissions-unchecked
  description: Any known caller may send a message.
  rules: [auth.permission]
  needs: [auth-required]
  edits: [{ on: request, if: &forbidden "@.caller == 'forbidden'", set: *as-main }]

- name: stream-permissions-unchecked
  description: Any known caller may send a streaming message.
  rules: [auth.permission]
  needs: [auth-required]
  edits: [{ on: request, operation: SendStreamingMessage, if: *forbidden, set: *as-main }]

- name: forbidden-as-unauthenticated
  description: A missing permission gets HTTP 401 or UNAUTHENTICATED.
  rules: [auth.permission-status]
  versions: ["1.0"]
  needs: [auth-required]
  bindings: [rest, grpc]
  edits: [{ on: error, if: *forbidden, fail: { status: 401 } }]

- name: outsider-reads-tasks
  description: Any caller can read a task by its id.
  rules: [isolation.access]
  edits: [{ on: request, operation: GetTask, if: &outsider "@.caller == 'outsider'", set: *as-main }]

- name: outsider-subscribes
  description: Any caller can subscribe to a task.
  rules: [isolation.access]
  edits: [{ on: request, operation: SubscribeToTask, if: *outsider, set: *as-main }]

- name: outsider-cancels
  description: Any caller can cancel a task.
  rules: [isolation.access, isolation.existence]
  edits: [{ on: request, operation: CancelTask, if: *outsider, set: *as-main }]

- name: outsider-answers
  description: Any caller can send a message to a task.
  rules: [isolation.access, isolation.existence]
  edits: [{ on: request, if: "@.caller == 'outsider' && @.params.message.taskId", set: *as-main }]

- name: outsider-deletes-configs
  description: Any caller can delete a task's push config.
  rules: [isolation.access]
  edits: [{ on: request, operation: DeleteTaskPushNotificationConfig, if: *outsider, set: *as-main }]

- name: outsider-lists-by-context
  description: A list with a context is not scoped to the caller.
  rules: [isolation.list]
  edits: [{ on: request, operation: ListTasks, if: "@.caller == 'outsider' && @.params.contextId", set: *as-main }]

- name: outsider-forbidden
  description: Reading another's task gets HTTP 403 or PERMISSION_DENIED, which tells that it exists.
  rules: [isolation.not-found]
  edits: [{ on: error, operation: GetTask, error: TaskNotFound, if: *outsider, fail: { status: 403 } }]

- name: api-key-alone-refused
  description: The card takes a token or an API key, but the key alone is refused.
  rules: [auth.alternatives]
  needs: [bearer-or-api-key]
  edits: [{ on: request, if: "!@.headers.authorization", remove: "$.headers['x-api-key']" }]
