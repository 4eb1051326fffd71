# Values that every table may use. The task is `t`, in the context `c`.
shapes:
  - &hello { messageId: m1, role: ROLE_USER, parts: [text: hi] }
  - &other { messageId: m2, role: ROLE_USER, parts: [text: ho] }
  - &answer { messageId: m3, taskId: t, role: ROLE_USER, parts: [text: done] }
  - &said { messageId: a1, contextId: c, role: ROLE_AGENT, parts: [text: well] }
  - &output { artifactId: a, parts: [text: one] }
  - &working { id: t, contextId: c, status: { state: TASK_STATE_WORKING } }
  - &paused { id: t, contextId: c, status: { state: TASK_STATE_INPUT_REQUIRED } }
  - &done { id: t, contextId: c, status: { state: TASK_STATE_COMPLETED } }
  - &failed { id: t, contextId: c, status: { state: TASK_STATE_FAILED } }
  - &done-with-output { <<: *done, artifacts: [*output] }
  - &now-working { statusUpdate: { taskId: t, contextId: c, status: { state: TASK_STATE_WORKING } } }
  - &now-paused { statusUpdate: { taskId: t, contextId: c, status: { state: TASK_STATE_INPUT_REQUIRED } } }
  - &now-done { statusUpdate: { taskId: t, contextId: c, status: { state: TASK_STATE_COMPLETED } } }
  - &working-at-first { <<: *working, status: { state: TASK_STATE_WORKING, timestamp: "2027-01-01T00:00:00.000Z" } }
  - &done-at-once { <<: *done, status: { state: TASK_STATE_COMPLETED, timestamp: "2027-01-01T00:00:00.010Z" } }
  - &done-later { <<: *done, status: { state: TASK_STATE_COMPLETED, timestamp: "2027-01-01T00:00:00.300Z" } }
  - &chunk { artifactUpdate: { taskId: t, contextId: c, artifact: *output } }
  - &internal { code: -32603, message: Broken }
  - &not-found
    code: -32001
    message: No such task
    data: [{ "@type": type.googleapis.com/google.rpc.ErrorInfo, reason: TASK_NOT_FOUND, domain: a2a-protocol.org }]
  - &page { tasks: [], nextPageToken: "", pageSize: 50, totalSize: 1 }
  - &send { call: SendMessage, params: { message: *hello } }
  - &start { call: SendMessage, params: { message: *hello, configuration: { returnImmediately: true } }, result: { task: *working } }
  - &finish { <<: *send, result: { task: *done } }
  - &ask { <<: *send, result: { task: *paused } }
  - &stream { call: SendStreamingMessage, params: { message: *hello } }
  - &subscribe { call: SubscribeToTask, params: { id: t } }
  - &get { call: GetTask, params: { id: t } }
