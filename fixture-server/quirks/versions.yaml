# Which versions an agent offers and how its card says so, and the choices that 0.3 leaves open.
- name: only-1-0
  description: The agent serves only 1.0.
  versions: ["1.0"]
  setup: { versions: ["1.0"] }

- name: only-0-3
  description: The agent serves only 0.3, and its card has no field of 1.0.
  versions: &old ["0.3"]
  setup: { versions: *old }

- name: card-by-version
  description: The card is that of 0.3 unless A2A-Version asks for 1.0, and its Vary header says so.
  bindings: [jsonrpc]
  setup: { policy: { cardByVersion: true } }

- name: card-by-version-lists-one
  description: The card is chosen by A2A-Version, and that of 1.0 says nothing of 0.3.
  needs: [card-by-version, card-with-0-3-fields]
  bindings: [jsonrpc]
  edits:
    - on: card
      if: "@.body.url && search(@.headers['a2a-version'], '^1') && @.body.supportedInterfaces[0]"
      remove: "$.body['url','preferredTransport','protocolVersion']"

- name: card-with-0-3-fields
  description: The card offers 0.3 only in the fields that a 0.3 client reads, and not among its interfaces.
  edits:
    - on: card
      if: "@.body.supportedInterfaces[?@.protocolVersion == '0.3']"
      set:
        $.body.url: "{{ (body.supportedInterfaces | selectattr('protocolVersion', 'eq', '0.3') | first).url }}"
        $.body.preferredTransport: JSONRPC
        $.body.protocolVersion: 0.3.0
      remove: "$.body.supportedInterfaces[?@.protocolVersion == '0.3']"

- name: legacy-interface-first
  description: The card lists its 0.3 interface before those of 1.0.
  edits:
    - on: card
      replace: { $.body.supportedInterfaces: "{{ value | sort(attribute='protocolVersion') }}" }

- name: card-of-0-2
  description: The agent speaks 0.3, and its card says 0.2.5 and names no transport.
  rules: [card.preferred-transport]
  versions: *old
  needs: [only-0-3]
  edits:
    - on: response
      binding: card
      if: &unsigned-0-3-card "@.body.url && !@.body.supportedInterfaces && !@.body.signatures"
      set: { $.body.protocolVersion: 0.2.5 }
      remove: "$.body['preferredTransport','additionalInterfaces']"

- name: card-without-transport
  description: A 0.3 card has only its url, and leaves the transport to the schema's default.
  rules: [card.preferred-transport]
  versions: *old
  needs: [only-0-3]
  edits:
    - { on: response, binding: card, if: *unsigned-0-3-card, remove: "$.body['preferredTransport','additionalInterfaces']" }

- name: send-returns-by-default
  description: On 0.3, a send with no `blocking` does not wait for its task.
  versions: *old
  edits:
    - { on: request, operation: SendMessage, if: "@.params.message && !@.params.configuration", set: { $.params.configuration: {} } }
    - on: request
      operation: SendMessage
      if: "!@.params.configuration.returnImmediately"
      set: { $.params.configuration.returnImmediately: true }

- name: refuses-to-block
  description: On 0.3, a send with `blocking` is refused, since its task may run for long.
  versions: *old
  edits:
    - on: request
      operation: SendMessage
      if: "@.http.body.params.configuration.blocking == true"
      fail: { error: UnsupportedOperation }

- name: history-zero-unset
  description: On 0.3, a historyLength of 0 counts as none, and the whole history comes back.
  versions: *old
  edits: [{ on: request, remove: ["$[?@.historyLength == 0].historyLength", "$.params[?@.historyLength == 0].historyLength"] }]

- name: resubscribe-without-task
  description: On 0.3, a subscription sends only later updates, and does not open with the task.
  versions: *old
  edits: [{ on: event, operation: SubscribeToTask, if: "@.body.task", drop: true }]

- name: resubscribe-to-finished-task
  description: On 0.3, a subscription to a finished task gets that task, and no error.
  versions: *old
  edits:
    - { on: error, operation: SubscribeToTask, error: UnsupportedOperation, if: "search(@.error.message, 'has ended')", set: { $.operation: GetTask }, retry: true }

- name: finished-task-refusal-as-params
  description: On 0.3, a message to a finished task gets InvalidParams.
  versions: *old
  edits:
    - on: error
      operation: [SendMessage, SendStreamingMessage]
      error: UnsupportedOperation
      if: "search(@.error.message, 'COMPLETED|FAILED|CANCELED|REJECTED')"
      fail: { error: InvalidParams }

- name: one-config-per-task
  description: On 0.3, a config with no id gets that of its task, and so replaces the one before it.
  versions: *old
  edits:
    - on: request
      operation: CreateTaskPushNotificationConfig
      if: "@.params.taskId && !@.params.id"
      set: { $.params.id: "{{ params.taskId }}" }

- name: own-error-codes
  description: On 0.3, a task that cannot be canceled gets an error code of the agent's own.
  rules: [cancel.terminal]
  versions: *old
  edits: [{ on: error, error: TaskNotCancelable, set: { $.error.code: -32050 } }]

- name: error-data-of-any-form
  description: On 0.3, the data of an error is text.
  versions: *old
  edits: [{ on: [response, frame], set: { $.body.error.data: see the log } }]

- name: timestamps-as-python-writes
  description: On 0.3, timestamps have six digits after the point, and end in +00:00.
  versions: *old
  edits:
    - on: [response, frame, delivery]
      replace: { $.body..status.timestamp: "{{ value[:19] }}.{{ (value[20:-1] ~ '000000')[:6] }}+00:00" }

- name: webhooks-as-events
  description: On 0.3, a webhook gets each status as an update, and not as a whole task.
  versions: *old
  edits:
    - on: delivery
      if: "@.body.kind == 'task' && @.index > 1"
      replace:
        $.body:
          kind: status-update
          taskId: "{{ value.id }}"
          contextId: "{{ value.contextId }}"
          status: "{{ value.status }}"
          final: "{{ value.status.state not in ['submitted', 'working'] }}"

- name: webhook-token-as-bearer
  description: On 0.3, a webhook's token has no header of its own. It is the bearer token, unless the config has credentials.
  rules: [push.token]
  versions: *old
  edits:
    - on: delivery
      if: "@.outHeaders['x-a2a-notification-token'] && !@.outHeaders.authorization"
      set: { $.outHeaders.authorization: "Bearer {{ outHeaders['x-a2a-notification-token'] }}" }
    - { on: delivery, remove: "$.outHeaders['x-a2a-notification-token']" }

- name: state-unknown
  description: On 0.3, a stream shows its task in the state `unknown` until the work begins.
  versions: *old
  edits: [{ on: frame, if: "@.body.result.status.state == 'submitted'", set: { $.body.result.status.state: unknown } }]

- name: stream-without-task
  description: On 0.3, a send's stream has only updates, and does not open with the task.
  versions: *old
  edits: [{ on: event, operation: SendStreamingMessage, if: "@.body.task", drop: true }]

- name: no-optional-methods
  description: On 0.3, there is no tasks/resubscribe, and configs can only be set.
  versions: *old
  edits:
    - on: request
      operation: [SubscribeToTask, GetTaskPushNotificationConfig, ListTaskPushNotificationConfigs, DeleteTaskPushNotificationConfig]
      fail: { error: MethodNotFound }
