cases:
  # The envelope
  - { name: a plain send, calls: [*finish] }
  - { name: a reply that is no JSON, finds: [jsonrpc.envelope 0], calls: [{ <<: *get, body: "<html>" }] }
  - name: a web framework's own error
    finds: [jsonrpc.envelope 0]
    calls: [{ <<: *get, invalid: true, status: 400, body: '{"error":"Invalid request body"}' }]
  - name: another request's id
    finds: [jsonrpc.id 0 $.id]
    calls: [{ <<: *get, body: '{"jsonrpc":"2.0","id":"x","result":{"id":"t","status":{"state":"TASK_STATE_WORKING"}}}' }]
  - { name: a media type with a parameter, calls: [{ <<: *finish, media-type: "Application/JSON; charset=utf-8" }] }
  - { name: JSON labelled as text, finds: [jsonrpc.media-type 0], calls: [{ <<: *finish, media-type: text/plain }] }
  - { name: a gateway's page, calls: [{ <<: *get, status: 502, body: Bad gateway }] }
  - { name: a stranger is refused in any form, calls: [{ <<: *get, caller: wrong, status: 400, body: Go away }] }
  - { name: a look of the kit's own is evidence only, calls: [{ <<: *get, aside: true, body: "<html>" }] }

  # Errors
  - { name: an A2A error, calls: [{ <<: *get, error: *not-found }] }
  - { name: no ErrorInfo, finds: [jsonrpc.error-info 0], calls: [{ <<: *get, error: { code: -32001, message: Gone } }] }
  - { name: no message, finds: [error.message 0 $.error.message], calls: [{ <<: *get, error: { code: -32602 } }] }
  - { name: an internal error for invalid input, finds: [input.internal-error 0], calls: [{ <<: *get, invalid: true, error: *internal }] }
  - { name: an internal error for valid input, calls: [{ <<: *get, error: *internal }] }
  - name: the wrong status on HTTP+JSON
    finds: [error.status 0]
    calls:
      - <<: *get
        binding: rest
        status: 400
        error: { code: 400, message: Gone, details: [{ "@type": type.googleapis.com/google.rpc.ErrorInfo, reason: TASK_NOT_FOUND, domain: a2a-protocol.org }] }

  # The schema, and the objects in a reply
  - { name: unknown fields and nulls, calls: [{ <<: *get, result: { <<: *done, later: 1, history: null } }] }
  - { name: no status, finds: [schema.required 0 $.status], calls: [{ <<: *get, result: { id: t } }] }
  - { name: a state of 0.3, finds: [schema.enum 0 $.status.state], calls: [{ <<: *get, result: { id: t, status: { state: working } } }] }
  - { name: a proto name, finds: [schema.field-name 0 $.context_id], calls: [{ <<: *get, result: { <<: *done, context_id: c } }] }
  - { name: a kind, finds: [schema.legacy-kind 0 $.kind], calls: [{ <<: *get, result: { <<: *done, kind: task } }] }
  - name: two artifacts with one id
    finds: ["artifact.unique-id 0 $.artifacts[1].artifactId"]
    calls: [{ <<: *get, result: { <<: *done, artifacts: [*output, *output] } }]
  - name: invalid input comes back
    finds: [input.invalid-output 0]
    calls:
      - call: SendMessage
        invalid: true
        params: { message: &empty { messageId: m, role: ROLE_USER, parts: [] } }
        result: { task: { <<: *done, history: [*empty] } }

  # A reply against its request
  - { name: another task, finds: [task.requested-id 0], calls: [{ <<: *get, result: { <<: *done, id: u } }] }
  - { name: a blocking send returns early, finds: [send.blocking 0], calls: [{ <<: *send, result: { task: *working } }] }
  - { name: a non-blocking send, calls: [*start] }
  - name: the context is replaced
    finds: [context.kept 0 $.task.contextId]
    calls: [{ <<: *finish, params: { message: { <<: *hello, contextId: mine } } }]
  - name: the client's message comes back as the answer
    finds: [message.role 0, message.context 0, message.own-id 0]
    calls: [{ <<: *send, result: { message: *hello } }]
  - name: too much history
    finds: [history.bound 0]
    calls: [{ call: GetTask, params: { id: t, historyLength: 0 }, result: { <<: *done, history: [*hello] } }]

  - name: an extended card for shared caches
    finds: [extended-card.caching 0]
    calls:
      - &extended
        call: GetExtendedAgentCard
        binding: rest
        headers: { authorization: Bearer key }
        reply-headers: { cache-control: "Public, max-age=86400" }
        result: &extended-card
          name: Agent
          description: An agent
          version: "1"
          capabilities: {}
          defaultInputModes: [text/plain]
          defaultOutputModes: [text/plain]
          skills: [{ id: s, name: Skill, description: A skill, tags: [tag] }]
          supportedInterfaces: [{ url: "https://agent.example", protocolBinding: GRPC, protocolVersion: "1.0" }]
  - { name: a private one, calls: [{ <<: *extended, reply-headers: { cache-control: "private, max-age=60" } }] }
  - name: an extended card with the signature of the public one
    finds: [extended-card.signature 0]
    # The header is {"alg":"EdDSA","kid":"k","typ":"JOSE"}.
    card: { signatures: &signatures [{ protected: eyJhbGciOiJFZERTQSIsImtpZCI6ImsiLCJ0eXAiOiJKT1NFIn0, signature: c2ln }] }
    calls: [{ call: GetExtendedAgentCard, result: { <<: *extended-card, signatures: *signatures } }]

  # Lists
  - name: someone else's task may hold anything
    calls: [{ call: ListTasks, result: { <<: *page, tasks: [{ id: theirs, status: 7 }] } }]
  - name: but it has to match the filter, and is not quoted
    finds: ["list.filter-context 0 $.tasks[0].contextId"]
    says: got a task of another
    calls: [{ call: ListTasks, params: { contextId: mine }, result: { <<: *page, tasks: [*done] } }]
  - name: a task of the scenario's own is checked in a list
    finds: ["schema.type 1 $.tasks[0].history"]
    calls: [*finish, { call: ListTasks, result: { <<: *page, tasks: [{ <<: *done, history: 7 }] } }]
  - name: the oldest task first
    finds: [list.order 0]
    calls:
      - call: ListTasks
        result: { <<: *page, totalSize: 2, tasks: [status: { timestamp: "2027-01-01T00:00:00Z" }, status: { timestamp: "2027-01-02T00:00:00Z" }] }
  - name: a task on two pages
    finds: [list.paging 2]
    calls: &twice
      - *finish
      - { call: ListTasks, params: { contextId: c }, result: { <<: *page, tasks: [*done], nextPageToken: p2 } }
      - { call: ListTasks, params: { contextId: c, pageToken: p2 }, result: { <<: *page, tasks: [*done] } }
  - { name: pages of a context that others may change, watched: true, calls: *twice }

  # What a request is for
  - name: nothing speaks the protocol
    finds: [interface.answers 0]
    says: A2A 1.0 over JSONRPC at https://agent.example/a2a
    calls:
      - &unrouted { <<: *get, purpose: preflight, aside: true, error: { code: -32601, message: No such method } }
      - { <<: *unrouted, call: SendMessage, params: {} }
  - name: one operation is missing
    calls: [*unrouted, { <<: *unrouted, call: SendMessage, params: {}, error: { code: -32602, message: No message } }]
  - name: credentials that the card does not mention
    finds: [card.security-declared 0]
    calls: [&denied { <<: *get, purpose: preflight, aside: true, status: 401, body: Who are you }]
  - name: credentials that it does
    card: { securitySchemes: { token: { httpAuthSecurityScheme: { scheme: Bearer } } } }
    calls: [*denied]
  - { name: an option breaks a send, finds: [send.valid-options 0], calls: [{ <<: *send, purpose: set-up, error: *internal }] }
  - { name: an option is refused, calls: [{ <<: *send, purpose: set-up, error: { code: -32602, message: Unwanted } }] }
