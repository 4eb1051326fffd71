cases:
  - name: a call that comes before the reply to its send
    calls:
      - &registers
        <<: *finish
        at: [0, 500]
        params:
          message: *hello
          configuration: { taskPushNotificationConfig: { url: "https://hook.example/1?tck=a", authentication: { scheme: Bearer, credentials: key } } }
      - &call
        webhook: https://hook.example/1?tck=a
        headers: { content-type: application/a2a+json, authorization: bearer key }
        params: *now-done
  - name: without credentials
    finds: [push.authentication 1]
    calls: [*registers, { <<: *call, headers: { content-type: application/a2a+json } }]
  - { name: without the query, finds: [push.url-kept 1], calls: [*registers, { <<: *call, webhook: "https://hook.example/1" }] }
  - { name: a bare task, finds: [push.payload 1], calls: [*registers, { <<: *call, params: *done }] }
  - { name: an old update comes late, calls: [*registers, { <<: *call, at: [900, 910], params: *now-working }] }
  - { name: another end, finds: [task.terminal-final 1], calls: [*registers, { <<: *call, params: { task: *failed } }] }
  - name: another task
    finds: [push.own-task 1]
    calls: &other-task [*registers, { <<: *call, params: { task: { <<: *done, id: u } } }]
  - { name: a client may give one URL to many tasks, watched: true, calls: *other-task }

  # A scenario waits for a call
  - { name: it comes, awaits: &hook "https://hook.example/1", calls: [*registers, *call] }
  - { name: none comes, awaits: *hook, finds: [push.delivered 0], calls: [*registers] }
  - { name: only an earlier update, awaits: *hook, finds: [push.final-state 0], calls: [*registers, { <<: *call, params: *now-working }] }
  - name: the config may have come too late
    awaits: *hook
    finds: [push.delivered-to-loopback 1]
    calls: [*start, &creates { call: CreateTaskPushNotificationConfig, params: &config { taskId: t, id: one, url: *hook }, result: *config }]
  - name: it surely did not
    awaits: *hook
    finds: [push.delivered 1]
    calls: [*start, *creates, { <<: *get, at: [900, 910], result: *working }]
