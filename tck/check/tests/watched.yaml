cases:
  - name: a task from before the first exchange
    watched: true
    finds: [task.terminal-final 1]
    calls: [{ <<: *get, result: *done }, { <<: *get, result: *failed }]
  - name: two tasks in turn
    watched: true
    finds: [task.ids-fixed 3]
    calls:
      - *start
      - { <<: *finish, params: { message: *other }, result: { task: &second { <<: *done, id: u, contextId: d } } }
      - { call: GetTask, params: { id: u }, result: *second }
      - { <<: *get, result: { <<: *working, contextId: d } }
  - name: a listed task is checked
    watched: true
    finds: ["schema.type 0 $.tasks[0].status"]
    calls: [{ call: ListTasks, result: { <<: *page, tasks: [{ id: theirs, status: 7 }] } }]

  # Stores lag
  - { name: a stale read that nobody repeats, watched: true, calls: [*finish, &stale { <<: *get, result: *working }] }
  - { name: one that is repeated soon, watched: true, calls: [*finish, *stale, { <<: *stale, at: [2000, 2010] }] }
  - name: one that stays stale
    watched: true
    finds: [task.terminal-final 2]
    calls: [*finish, *stale, { <<: *stale, at: [20000, 20010] }]

  # Clients hang up
  - { name: a hang-up after the last event, watched: true, calls: [&left { <<: *stream, end: dropped, events-at: 5, events: [task: *done] }] }
  - { name: a long wait for the close, watched: true, finds: [stream.closes 0], calls: [{ <<: *left, at: [0, 20000] }] }
  - name: a long wait at a pause
    watched: true
    calls: [{ <<: *left, at: [0, 20000], events: [task: *working, *now-paused] }, { <<: *get, result: *paused }]

  # The rules for clients say whether a request was valid
  - name: a web server refuses an invalid request
    watched: true
    finds: [client.schema 0 $.id]
    calls: [&no-id { call: GetTask, status: 400, body: Bad request }]
  - { name: it refuses a valid one, watched: true, finds: [jsonrpc.envelope 0], calls: [{ <<: *no-id, params: { id: t } }] }
  - name: an invalid request breaks the agent
    watched: true
    finds: [client.schema 0, input.internal-error 0]
    calls: [{ call: GetTask, error: *internal }]
  - name: an agent that fails valid calls too may have failed by chance
    watched: true
    finds: [client.schema 1]
    calls: [{ <<: *get, error: *internal }, { call: GetTask, error: *internal }]
  - name: a required extension is missing
    watched: true
    card: &requires { capabilities: { extensions: [{ uri: "urn:x", required: true }] } }
    finds: [client.extensions 0]
    calls:
      - &unsupported
        <<: *send
        error:
          code: -32008
          message: Declare it
          data: [{ "@type": type.googleapis.com/google.rpc.ErrorInfo, reason: EXTENSION_SUPPORT_REQUIRED, domain: a2a-protocol.org }]
  - name: it is declared, and not seen
    watched: true
    card: *requires
    finds: [extension.declared 0]
    calls: [{ <<: *unsupported, headers: { a2a-extensions: "urn:x" } }]
  - name: an unknown task may be one from before
    watched: true
    calls: [&refused { call: SendMessage, params: { message: *answer }, error: *not-found }]
  - { name: a message to a task that was seen finished, watched: true, finds: [client.finished-task 1], calls: [*finish, *refused] }
  - { name: one that set out before the end was seen, watched: true, calls: [{ <<: *finish, at: [0, 105] }, *refused] }
  - name: no credentials
    watched: true
    card: &secured
      securitySchemes: { token: { httpAuthSecurityScheme: { scheme: Bearer } } }
      securityRequirements: [schemes: { token: {} }]
    finds: [client.credentials 0]
    calls: [&anonymous { <<: *get, status: 400, body: Sign in }]
  - name: credentials after the challenge
    watched: true
    card: *secured
    calls: [*anonymous, { <<: *get, headers: { authorization: Bearer key }, result: *done }]
