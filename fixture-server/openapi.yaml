openapi: 3.1.0
info:
  title: a2a-tck fixture control API
  version: "1"
  description: Makes and steers the agents of a running `a2a-tck serve`.
servers:
  - url: /_control
security: [{}, { token: [] }]

paths:
  /agents:
    get:
      operationId: listAgents
      summary: List the agents
      responses:
        "200":
          description: Every agent, those from script files first
          content:
            application/json:
              schema:
                type: object
                required: [agents]
                properties:
                  agents: { type: array, items: { $ref: "#/components/schemas/Agent" } }
        default: { $ref: "#/components/responses/Refusal" }
    post:
      operationId: createAgent
      summary: Make an agent that shares nothing with the others
      description: It gets a new path, whatever `path` its script has.
      parameters:
        - { name: quirk, in: query, schema: { type: array, items: { type: string } } }
        - { name: fault, in: query, schema: { type: array, items: { type: string } } }
        - name: grpc
          in: query
          description: Whether it offers gRPC, unless the `bindings` of its script or of a quirk say
          schema: { type: boolean }
        - { name: file, in: query, description: The script's name in an error, schema: { type: string } }
      requestBody:
        description: A script with one agent. With none, the agent has the built-in behaviours.
        content:
          application/yaml: { schema: { $ref: script.schema.json } }
          application/json: { schema: { $ref: script.schema.json } }
      responses:
        "201": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Refusal" }

  /agents/{id}:
    parameters: [$ref: "#/components/parameters/Agent"]
    get:
      operationId: getAgent
      summary: Get an agent's URLs
      responses:
        "200": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Refusal" }
    delete:
      operationId: deleteAgent
      summary: Delete an agent that this API made, and end its streams
      parameters:
        - { name: missingOk, in: query, description: Succeed if there is no such agent, schema: { type: boolean } }
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Refusal" }

  /agents/{id}/reset:
    parameters: [$ref: "#/components/parameters/Agent"]
    post:
      operationId: resetAgent
      summary: Forget the tasks, the journal and added trouble, so that ids and times start over
      responses:
        "204": { description: Reset }
        default: { $ref: "#/components/responses/Refusal" }

  /agents/{id}/tokens/expire:
    parameters: [$ref: "#/components/parameters/Agent"]
    post:
      operationId: expireTokens
      summary: Expire every OAuth token that has been issued so far
      responses:
        "204": { description: Expired }
        default: { $ref: "#/components/responses/Refusal" }

  /agents/{id}/journal:
    parameters: [$ref: "#/components/parameters/Agent"]
    get:
      operationId: readJournal
      summary: Read the requests that the agent got, oldest first
      parameters:
        - name: after
          in: query
          description: Only requests with a greater `sequence`
          schema: { type: integer, minimum: 0 }
        - { name: binding, in: query, schema: { enum: [jsonrpc, rest, grpc, card] } }
        - { name: protocolVersion, in: query, schema: { enum: ["0.3", "1.0"] } }
        - { name: operation, in: query, schema: { type: string }, example: SendMessage }
        - { name: oauth, in: query, schema: { enum: [token, metadata] } }
        - { name: caller, in: query, schema: { type: string } }
        - { name: taskId, in: query, schema: { type: string } }
        - { name: error, in: query, schema: { type: string }, example: TaskNotFound }
        - { name: rule, in: query, schema: { type: string } }
        - { name: matched, in: query, schema: { type: boolean } }
      responses:
        "200":
          description: The requests that pass every filter
          content:
            application/json:
              schema:
                type: object
                required: [requests, dropped]
                properties:
                  requests: { type: array, items: { $ref: "#/components/schemas/Request" } }
                  dropped: { type: integer, description: How many older requests are no longer held }
        default: { $ref: "#/components/responses/Refusal" }

  /agents/{id}/trouble:
    parameters: [$ref: "#/components/parameters/Agent"]
    post:
      operationId: addTrouble
      summary: Add trouble to what is in force
      requestBody:
        required: true
        content:
          application/json: &trouble
            schema:
              anyOf:
                - $ref: script.schema.json#/$defs/Trouble
                - { type: array, items: { $ref: script.schema.json#/$defs/Trouble } }
          application/yaml: *trouble
      responses:
        "204": { description: Added }
        default: { $ref: "#/components/responses/Refusal" }
    delete:
      operationId: clearTrouble
      summary: End all trouble, that of the script too
      responses:
        "204": { description: Cleared }
        default: { $ref: "#/components/responses/Refusal" }

  /agents/{id}/gates/{gate}/release:
    parameters:
      - $ref: "#/components/parameters/Agent"
      - { name: gate, in: path, required: true, schema: { type: string } }
    post:
      operationId: releaseGate
      summary: Let the tasks at a gate go on
      description: >-
        When it answers, they have taken every step up to their next pause. If no task waits there
        and none is named, the next to arrive passes.
      parameters:
        - { name: taskId, in: query, description: Only this task, schema: { type: string } }
      responses:
        "200":
          description: How many tasks went on
          content:
            application/json:
              schema:
                type: object
                required: [released]
                properties:
                  released: { type: integer }
        default: { $ref: "#/components/responses/Refusal" }

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed with `--control-token`, and whenever the fixture is open beyond loopback.
  parameters:
    Agent:
      name: id
      in: path
      required: true
      description: "`default` for the agent at the root, and otherwise the agent's path"
      schema: { type: string }
  responses:
    Agent:
      description: The agent
      content:
        application/json: { schema: { $ref: "#/components/schemas/Agent" } }
    Refusal:
      description: What is wrong, and how to fix it
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { type: string }
  schemas:
    Agent:
      type: object
      required: [id, name, url, card, jsonrpc, rest, grpc, control]
      properties:
        id: { type: string }
        name: { type: string, description: The name in its card }
        url: { type: string, description: The base URL to give a client. One with a path ends with a slash }
        card: { type: string }
        jsonrpc: { type: [string, "null"] }
        rest: { type: [string, "null"] }
        grpc: { type: [string, "null"] }
        control: { type: string, description: The URL of this agent in the control API }
    Request:
      type: object
      required: [sequence, time, agent, binding, protocolVersion, operation, oauth, method, path, query, headers, params, caller, outcome, response, webhooks, truncated]
      properties:
        sequence: { type: integer, description: Its place among all requests to the fixture }
        time: { type: string, format: date-time, description: When it arrived }
        agent: { type: string, description: The agent's base URL }
        binding: { enum: [jsonrpc, rest, grpc, card, null] }
        protocolVersion: { enum: ["0.3", "1.0", null] }
        operation: { type: [string, "null"] }
        oauth: { enum: [token, metadata, null], description: The endpoint of the authorization server }
        method: { type: string }
        path: { type: string }
        query: { type: string }
        headers: { type: object, additionalProperties: { type: string } }
        body: { type: string, description: "The body as it arrived, if it is text" }
        bodyBase64: { type: string, description: "The body as it arrived, if it is not text" }
        params: { description: "The request message as JSON, or null if it cannot be read" }
        caller: { type: [string, "null"] }
        outcome: { $ref: "#/components/schemas/Outcome" }
        response: { oneOf: [$ref: "#/components/schemas/Response", type: "null"] }
        webhooks: { type: array, items: { $ref: "#/components/schemas/WebhookAttempt" } }
        truncated: { type: boolean, description: Some of the response or of the attempts is left out }
    Response:
      type: object
      required: [headers, result, events]
      properties:
        headers: { type: object, additionalProperties: { type: string }, description: With gRPC's trailers }
        body: { type: string, description: "The body as it was sent, if it is text" }
        bodyBase64: { type: string, description: "The body as it was sent, if it is not text" }
        result: { description: "The response message as JSON. Null for a stream, or if it cannot be read" }
        events:
          type: array
          items:
            type: object
            required: [afterMs, result]
            properties:
              afterMs: { type: number, description: The time since the request arrived }
              result: { description: The event as JSON }
    WebhookAttempt:
      type: object
      required: [time, url, attempt, headers, status, error, durationMs]
      properties:
        time: { type: string, format: date-time }
        url: { type: string }
        attempt: { type: integer, description: "Which attempt at its delivery it is, from 1" }
        headers: { type: object, additionalProperties: { type: string } }
        body: { type: string }
        bodyBase64: { type: string }
        status: { type: [integer, "null"], description: The receiver's HTTP status }
        error: { type: [string, "null"], description: Why no answer came }
        durationMs: { type: [number, "null"] }
    Outcome:
      type: object
      required: [status, error, message, taskId, contextId, state, events, end, durationMs, matched, rule]
      properties:
        status: { type: [integer, "null"], description: The HTTP status }
        error: { type: [string, "null"], examples: [TaskNotFound, UNAUTHENTICATED] }
        message: { type: [string, "null"] }
        taskId: { type: [string, "null"] }
        contextId: { type: [string, "null"], description: Null if it has more than 1024 bytes }
        state: { type: [string, "null"], description: The last task state that the answer showed }
        events: { type: [integer, "null"], description: How many events a stream has sent }
        end: { enum: [open, complete, disconnected] }
        durationMs: { type: [number, "null"], description: Null until the answer has ended }
        matched: { type: [boolean, "null"], description: Whether a rule took the message. Null if it never reached the rules }
        rule: { type: [string, "null"], examples: [weather, "#2", built-in] }
