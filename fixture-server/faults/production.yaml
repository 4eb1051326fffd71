# What only `--profile production` looks for.
- name: repeated-stream-starts-new-task
  description: A streaming message that comes again gets a new task.
  rules: [production.idempotent]
  needs: [production]
  edits:
    - on: request
      operation: SendStreamingMessage
      replace: { $.params.message.messageId: "{{ value }}-{{ visit }}" }

- name: message-id-reused
  description: A messageId may come again with other content.
  rules: [production.id-reuse]
  needs: [production]
  edits:
    - on: error
      if: "search(@.error.message, 'already has this id')"
      set: { $.params.message.messageId: "{{ value }}-2" }
      retry: true

- name: message-ids-shared
  description: Another caller's message with the same id gets the first caller's task.
  rules: [production.id-scope]
  needs: [production]
  edits:
    - on: request
      if: "@.caller == 'outsider' && @.params.message && !@.params.message.taskId"
      set: { $.headers.authorization: Bearer itk-valid-token }

- name: last-event-id-ignored
  description: Events have ids, and Last-Event-ID is ignored.
  rules: [production.resume]
  needs: [production]
  bindings: [jsonrpc, rest]
  edits: [{ on: request, remove: "$.headers['last-event-id']" }]

- name: page-token-expires-on-write
  description: A context's page token is refused once a task has been added.
  rules: [production.stable-cursor]
  needs: [production]
  edits:
    - on: request
      operation: ListTasks
      if: "search(@.params.pageToken, '~')"
      set:
        $.params.total: "{{ params.pageToken | split('~') | last | int }}"
        $.params.pageToken: "{{ value | split('~') | first }}"
    - { on: reply, if: "@.params.total && @.params.total != @.body.totalSize", fail: { error: InvalidParams } }
    - on: reply
      if: "@.params.contextId && @.body.nextPageToken != ''"
      replace: { $.body.nextPageToken: "{{ value }}~{{ body.totalSize }}" }

- name: body-parsed-before-credentials
  description: A stranger's malformed request gets a parse error.
  rules: [production.auth-first]
  needs: [production, auth-required]
  edits: [{ on: error, if: "@.error.status == 401 && @.params == null", fail: { error: JsonParse } }]

- name: no-body-limit
  description: An oversized request is answered like a small one about an unknown task.
  rules: [production.body-limit]
  needs: [production]
  bindings: [rest]
  edits: [{ on: error, if: "@.error.status == 413", fail: { error: TaskNotFound } }]

- name: private-webhooks-taken
  description: All of the production profile is kept but the refusal of webhooks on loopback.
  rules: [production.private-webhook]
  setup: { policy: { deduplicateMessages: true, resumeStreams: true, refuseUnknownCredentials: true } }
