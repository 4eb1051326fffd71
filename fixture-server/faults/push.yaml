# Push notification configs and their delivery.
- name: push-declared-only
  description: The card offers push notifications, and their operations are refused.
  rules: [push.offered]
  needs: [no-push]
  edits: [{ on: card, set: { $.body.capabilities.pushNotifications: true } }]

- name: push-not-declared
  description: Push notifications work, and the card does not offer them.
  rules: [push.not-offered]
  edits: [{ on: card, set: { $.body.capabilities.pushNotifications: false } }]

- name: configs-of-unknown-task-empty
  description: An unknown task has an empty list of configs.
  rules: [push.unknown-task]
  edits: [{ on: error, operation: ListTaskPushNotificationConfigs, error: TaskNotFound, succeed: { configs: [] } }]

- name: config-needs-id
  description: A config with no id is refused.
  rules: [push.create]
  versions: ["1.0"]
  edits:
    - on: request
      operation: CreateTaskPushNotificationConfig
      if: "!@.params.id && @.headers['a2a-version'] == '1.0'"
      fail: { error: InvalidParams }

- name: config-overwritten
  description: A config with no id gets its task's id, and so replaces the one before.
  rules: [push.listed]
  versions: ["1.0"]
  edits:
    - on: request
      operation: CreateTaskPushNotificationConfig
      if: "!@.params.id"
      set: { $.params.id: "{{ params.taskId }}" }

- name: config-without-id
  description: A new config comes back with no id.
  rules: [push.config-id]
  edits: [{ on: reply, operation: CreateTaskPushNotificationConfig, remove: $.body.id }]

- name: config-loses-url-path
  description: A config that is read back has another URL.
  rules: [push.config-kept]
  edits: [{ on: reply, operation: GetTaskPushNotificationConfig, set: { $.body.url: "{{ value[:-1] }}" } }]

- name: configs-as-bare-list
  description: The list of configs has no object around it.
  rules: [schema.type]
  versions: ["1.0"]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, operation: ListTaskPushNotificationConfigs, replace: { $.body: "{{ value.configs or [] }}" } }]

- name: configs-second-page-empty
  description: The second page of configs is empty.
  rules: [push.paging]
  versions: ["1.0"]
  edits: [{ on: reply, operation: ListTaskPushNotificationConfigs, if: "@.params.pageToken", remove: $.body.configs }]

- name: inline-config-dropped
  description: A config that comes with a message is dropped.
  rules: [push.listed, push.delivered-to-loopback]
  edits: [{ on: request, remove: $.params.configuration.taskPushNotificationConfig }]

- name: config-invented
  description: A task that was given no config lists an empty one.
  rules: [push.none-invented, schema.required]
  edits:
    - on: reply
      operation: ListTaskPushNotificationConfigs
      if: "!@.body.configs[0]"
      set: { $.body.configs: [{ id: default, taskId: "{{ params.taskId }}" }] }

- name: unknown-config-crashes
  description: Reading a config that does not exist gives an internal error.
  rules: [push.unknown-config]
  versions: ["1.0"]
  edits: [{ on: error, if: "search(@.error.message, 'no push notification config')", fail: { error: Internal } }]

- name: config-never-deleted
  description: A delete succeeds and deletes nothing.
  rules: [push.deleted]
  edits: [{ on: request, operation: DeleteTaskPushNotificationConfig, replace: { $.params.id: another } }]

- name: second-delete-crashes
  description: Deleting a config again gives an internal error.
  rules: [push.delete-repeat]
  edits: [{ on: reply, operation: DeleteTaskPushNotificationConfig, if: "@.visit == 2", fail: { error: Internal } }]

- name: second-delete-not-found
  description: Deleting a config again gets TaskNotFound.
  rules: [push.delete-idempotent]
  edits: [{ on: reply, operation: DeleteTaskPushNotificationConfig, if: "@.visit == 2", fail: { error: TaskNotFound } }]

- name: webhooks-never-called
  description: No webhook is called. It is a `must` once the kit is told that its receiver can be reached.
  rules: [push.delivered]
  edits: [{ on: webhook, drop: true }]

- name: webhook-silent-for-non-blocking-send
  description: The webhook of a non-blocking send is not called.
  rules: [push.delivered-to-loopback]
  edits: [{ on: webhook, if: "@.params.configuration.returnImmediately == true", drop: true }]

- name: webhook-silent-for-created-config
  description: Only a webhook that came with the message is called.
  rules: [push.delivered-to-loopback]
  edits: [{ on: webhook, operation: CreateTaskPushNotificationConfig, drop: true }]

- name: webhook-misses-last-event
  description: A webhook does not hear of the terminal state.
  rules: [push.final-state]
  versions: ["1.0"]
  edits: [{ on: webhook, if: "@.final == true", drop: true }]

- name: webhook-bare-task
  description: The first call of a webhook is a task with nothing around it.
  rules: [push.payload]
  edits: [{ on: webhook, if: "@.body.task", replace: { $.body: "{{ value.task }}" } }]

- name: webhook-without-media-type
  description: A webhook call has no Content-Type.
  rules: [push.media-type]
  edits: [{ on: webhook, remove: "$.outHeaders['content-type']" }]

- name: webhook-without-credentials
  description: A webhook call has no Authorization header.
  rules: [push.authentication]
  edits: [{ on: webhook, remove: $.outHeaders.authorization }]

- name: webhook-always-bearer
  description: A webhook's credentials are sent as a bearer token, whatever their scheme.
  rules: [push.authentication]
  edits: [{ on: webhook, replace: { $.outHeaders.authorization: "Bearer {{ value | split(' ') | last }}" } }]

- name: webhook-of-another-task
  description: The last call of a webhook is about another task.
  rules: [push.own-task]
  edits: [{ on: webhook, if: "@.final == true", replace: { $.body..taskId: another-task } }]

- name: any-config-readable
  description: Reading a config succeeds whether or not its task has it.
  rules: [push.per-task, push.unknown-config, push.deleted]
  edits:
    - on: error
      if: "search(@.error.message, 'no push notification config')"
      succeed: { id: "{{ params.id }}", taskId: "{{ params.taskId }}", url: "http://127.0.0.1/hook" }

- name: webhook-of-an-answer-dropped
  description: A config that comes with a follow-up is dropped.
  rules: [push.delivered-to-loopback]
  edits: [{ on: request, if: "@.params.message.taskId", remove: $.params.configuration.taskPushNotificationConfig }]

- name: webhook-without-query
  description: A webhook is called without the query of its URL.
  rules: [push.url-kept]
  edits:
    - on: request
      replace: { $.params.configuration.taskPushNotificationConfig.url: "{{ value | split('?') | first }}" }

- name: config-credentials-refused
  description: A config with credentials is refused.
  rules: [push.takes-credentials]
  edits:
    - { on: request, operation: CreateTaskPushNotificationConfig, if: "@.params.authentication", fail: { error: InvalidParams } }

- name: configs-page-token-repeats
  description: A page token of the configs leads to the first page again.
  rules: [push.paging]
  edits: [{ on: request, operation: ListTaskPushNotificationConfigs, if: "match(@.params.pageToken, '.+')", remove: $.params.pageToken }]

- name: config-pages-one-short
  description: With a pageSize, each page of configs lacks its last one.
  rules: [push.paging]
  edits: [{ on: reply, operation: ListTaskPushNotificationConfigs, if: "@.params.pageSize", remove: "$.body.configs[-1]" }]

- name: webhook-misses-pause
  description: A webhook does not hear that its task waits for input.
  rules: [push.final-state]
  versions: ["1.0"]
  edits: [{ on: webhook, if: "@.body.statusUpdate.status.state == 'TASK_STATE_INPUT_REQUIRED'", drop: true }]
