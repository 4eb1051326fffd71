# Legal ways to keep push configs and to call webhooks.
- name: hidden-credentials
  description: A config comes back without its token and credentials.
  edits:
    - on: reply
      operation: [CreateTaskPushNotificationConfig, GetTaskPushNotificationConfig, ListTaskPushNotificationConfigs]
      remove: [$.body..token, $.body..credentials]

- name: own-config-ids
  description: Every config gets an id of the agent's making, whatever the client proposes.
  versions: ["1.0"]
  edits: [{ on: request, operation: CreateTaskPushNotificationConfig, remove: $.params.id }]

- name: configs-on-one-page
  description: The list of configs is never paged.
  versions: ["1.0"]
  edits: [{ on: request, operation: ListTaskPushNotificationConfigs, remove: $.params.pageSize }]

- name: loopback-webhooks-refused
  description: A webhook on loopback is refused.
  setup: { policy: { refusePrivateWebhooks: true } }

- name: duplicate-webhooks
  description: Each webhook call is made twice.
  edits: [{ on: webhook, repeat: 2 }]

- name: webhooks-out-of-order
  description: A webhook hears of the working state only after the terminal one.
  edits: [{ on: webhook, if: "@.body.statusUpdate.status.state == 'TASK_STATE_WORKING'", hold: after-final }]

- name: late-webhooks
  description: The last webhook call comes half a second late.
  edits: [{ on: webhook, if: "@.final == true", delay: 500ms }]

- name: webhooks-only-when-settled
  description: A webhook hears only of the state that its task settles in.
  edits: [{ on: webhook, if: "@.final == false && !search(@.body.statusUpdate.status.state, 'REQUIRED')", drop: true }]

- name: webhooks-as-tasks
  description: Each status reaches a webhook as a whole task.
  versions: ["1.0"]
  edits:
    - on: webhook
      if: "@.body.statusUpdate"
      replace:
        $.body:
          task:
            id: "{{ value.statusUpdate.taskId }}"
            contextId: "{{ value.statusUpdate.contextId }}"
            status: "{{ value.statusUpdate.status }}"
