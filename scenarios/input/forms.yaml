# Valid requests as other clients write them. Most name an unknown task, which takes no work.
id: input/forms-of-task-calls
title: A task is read and canceled in each form of the request
versions: ["0.3", "1.0"]
steps:
  - { call: GetTask, vary: form, params: &task { id: "${unknown}" }, expect: &same { rule: input.forms, error: TaskNotFound } }
  - { call: CancelTask, vary: form, params: *task, expect: *same }
---
id: input/forms-of-list
title: Tasks are listed in each form of the request
requires: [json]
steps:
  - { call: ListTasks, vary: form, params: { pageSize: 1 }, expect: { rule: input.forms } }
---
id: input/forms-of-subscribe
title: A subscription is asked for in each form of the request
versions: ["0.3", "1.0"]
requires: [json, streaming]
steps:
  - { call: SubscribeToTask, vary: form, params: { id: "${unknown}" }, expect: { rule: input.forms, error: TaskNotFound } }
---
id: input/forms-of-config-calls
title: The config operations take each form of the request
versions: ["0.3", "1.0"]
requires: [json, push]
steps:
  - call: GetTaskPushNotificationConfig
    vary: form
    params: &config { taskId: "${unknown}", id: "${fresh}" }
    expect: &same { rule: input.forms, error: TaskNotFound }
  - { call: ListTaskPushNotificationConfigs, vary: form, params: { taskId: "${unknown}" }, expect: *same }
  - { call: DeleteTaskPushNotificationConfig, vary: form, params: *config, expect: *same }
  - webhook: hook
  - { call: CreateTaskPushNotificationConfig, vary: form, params: { taskId: "${unknown}", url: "${hook.url}" }, expect: *same }
---
id: input/forms-of-extended-card
title: The extended card is served in each form of the request
versions: ["0.3", "1.0"]
requires: [json, extended-card, credentials]
steps:
  - { call: GetExtendedAgentCard, vary: form, skip-on: Denied, expect: { rule: input.forms } }
---
id: input/form-of-send
title: A message may come with an HTTP library's own headers
versions: ["0.3", "1.0"]
requires: [json]
steps:
  - given: default
  - call: SendMessage
    share: working-task
    headers: { Accept: "*/*", Content-Type: application/json; charset=utf-8 }
    expect: { rule: input.forms }
---
id: input/form-of-streaming-send
title: A streaming send may accept nothing but a stream
versions: ["0.3", "1.0"]
requires: [json, streaming]
steps:
  - call: SendStreamingMessage
    share: stream
    headers: { Accept: text/event-stream }
    expect: { rule: input.forms, means: a stream, that: { http: status, excludes: 406 } }
---
id: input/null-parameters
title: A parameter that is null counts as absent
requires: [json]
steps:
  - { call: GetTask, vary: nulls, params: &task { id: "${unknown}" }, expect: &same { rule: input.defaults, error: TaskNotFound } }
  - { call: CancelTask, vary: nulls, params: *task, expect: *same }
  - { call: ListTasks, vary: nulls, params: { pageSize: 1 }, expect: { rule: input.defaults } }
---
id: input/null-parameters-of-configs
title: A config's parameter that is null counts as absent
requires: [json, push]
steps:
  - call: ListTaskPushNotificationConfigs
    vary: nulls
    params: { taskId: "${unknown}" }
    expect: &same { rule: input.defaults, error: TaskNotFound }
  - webhook: hook
  - { call: CreateTaskPushNotificationConfig, vary: nulls, params: { taskId: "${unknown}", url: "${hook.url}" }, expect: *same }
---
id: input/spellings-of-numbers
title: An integer may be written as a string, or with a fraction of zero
bindings: [jsonrpc]
covers: [list.page-size, history.bound]
steps:
  - given: task
  - { call: GetTask, vary: spelling, params: { id: "${task.id}", historyLength: 9 }, expect: &read { rule: input.spellings } }
  - { call: ListTasks, vary: spelling, params: { pageSize: 1, historyLength: 9 }, expect: *read }
---
id: input/spellings-of-bytes
title: An agent that takes bytes takes them in URL-safe base64 too
requires: [json]
steps:
  # These are the parts of send/file-parts and send/url-safe-bytes, so one message has them both.
  - call: SendMessage
    share: parts
    params:
      message:
        parts: ["${prompt}", { raw: "b2s/Pz8+Pj4=", filename: note.txt, mediaType: text/plain, metadata: { tckMark: 1 } }]
    skip-on: AnyError
  - call: SendMessage
    share: parts
    params: { message: { parts: ["${prompt}", { raw: "b2s_Pz8-Pj4", filename: other.txt, mediaType: text/plain }] } }
    expect: { rule: input.spellings }
