# What a client's requests have to be like. `a2a-tck client` watches every request for these.
rules:
  - id: client.interface
    level: must
    section: "8.3.2"
    statement: A call goes to the URL that the card lists for its binding and protocol version.
    fix: Take the URL from `supportedInterfaces`, with its path, and compare `protocolBinding` and `protocolVersion`.
    invariant: true
    in:
      "0.3":
        section: "5.6.3"
        statement: A call goes to the URL that the card lists for its transport.
        fix: Take the URL from `url` or `additionalInterfaces`, with its path.
  - id: client.interface-order
    level: must
    section: "8.3.2"
    statement: Of interfaces that differ only in their URL, a client tries the earlier one first.
    fix: Stop at the first entry of `supportedInterfaces` that the client can speak.
    invariant: true
    versions: ["1.0"]
  - id: client.tenant
    level: must
    section: "8.3.2"
    statement: A request names the tenant of its interface, and none if the interface declares none.
    fix: Copy the interface's `tenant` into every request; on HTTP+JSON it is the first segment after the URL.
    invariant: true
    versions: ["1.0"]
  - id: client.version
    level: must
    section: "3.6.1"
    statement: Every call names the protocol version of its interface in A2A-Version.
    fix: "Send `A2A-Version: 1.0` on every call, streaming ones too. Without it, agents assume 0.3."
    invariant: true
    versions: ["1.0"]
  - id: client.version-patch
    level: should
    section: "3.6"
    statement: A2A-Version has a major and a minor number, and no patch number.
    fix: Send 1.0 for every 1.0.x release.
    invariant: true
    versions: ["1.0"]
  - id: client.extensions
    level: should
    section: "4.4.4"
    statement: Every call declares the extensions that the card marks as required.
    fix: Implement the extension and list its URI in A2A-Extensions, or leave this agent alone.
    invariant: true
    in:
      "0.3":
        section: "5.5.2.1"
        fix: Implement the extension and list its URI in X-A2A-Extensions, or leave this agent alone.
  - id: client.extensions-header
    level: should
    section: "9.2"
    statement: Several extensions share one A2A-Extensions header.
    fix: Join the URIs with commas.
    invariant: true
    versions: ["1.0"]
  - id: client.credentials
    level: must
    section: "7.3"
    statement: A call that needs credentials carries them, where the card's security schemes say.
    fix: Add the credentials in the one place that all calls pass, streaming ones too.
    invariant: true
    in: { "0.3": { section: "4.3" } }
  - id: client.capability
    level: should
    section: "3.3.4"
    statement: A client uses streaming, push notifications and the extended card only if the card offers them.
    fix: Read `capabilities` first, and fall back to SendMessage and GetTask.
    invariant: true
    in:
      "0.3":
        section: "11.1.3"
        fix: Read `capabilities` first, and fall back to message/send and tasks/get.
  - id: client.operation
    level: must
    section: "5.3"
    statement: A call has the method name, or the verb and path, of an A2A 1.0 operation.
    fix: Use the names of the method table, such as SendMessage and POST /message:send, and escape ids in paths.
    invariant: true
    in:
      "0.3":
        section: "3.5.6"
        statement: A call has the name of an A2A 0.3 method.
        fix: Use the names of the method table, such as message/send.
  - id: client.jsonrpc-envelope
    level: must
    section: "9.3"
    statement: A JSON-RPC call is a POST of a JSON-RPC 2.0 request.
    fix: 'Post one object with `"jsonrpc": "2.0"`, an id, the method, and the params as an object.'
    invariant: true
    in: { "0.3": { section: "6.11.1" } }
  - id: client.jsonrpc-single
    level: should
    section: "9.3"
    statement: A JSON-RPC call travels alone and has an id, since A2A defines no batch and no notification.
    fix: Send each call in a request of its own, with a fresh id.
    invariant: true
    in: { "0.3": { section: "6.11.1" } }
  - id: client.rest-body
    level: must
    section: "11.4"
    statement: An HTTP+JSON body is a JSON object, and only a POST has one.
    fix: Send `{}` or no body when there is nothing to say, and put the parameters of a GET or DELETE in the query.
    invariant: true
    versions: ["1.0"]
  - id: client.grpc-message
    level: must
    section: "10.1"
    statement: A gRPC call carries one message of the method's request type.
    fix: Generate the client from the proto of A2A 1.0.
    invariant: true
    versions: ["1.0"]
  - id: client.media-type
    level: must
    section: "9.1"
    statement: A JSON body is labelled as JSON.
    fix: Set Content-Type to application/json on JSON-RPC, and to application/a2a+json on HTTP+JSON.
    invariant: true
    in:
      "0.3":
        section: "3.2.1"
        fix: Set Content-Type to application/json.
  - id: client.media-type-rest
    level: should
    section: "11.1"
    statement: An HTTP+JSON body is labelled application/a2a+json.
    fix: Set that Content-Type in place of application/json.
    invariant: true
    versions: ["1.0"]
  - id: client.schema
    level: must
    section: "5.7"
    statement: A request has the required fields of its message, and every field has the proto's type.
    fix: Build requests from the types of A2A 1.0. Those of 0.3 have other roles and parts.
    invariant: true
    in:
      "0.3":
        section: "11.2.2"
        statement: A request has its required fields, and every field has the schema's type.
        fix: Build requests from the types of A2A 0.3. Those of 1.0 have other roles and parts.
  - id: client.json-names
    level: should
    section: "5.5"
    statement: Fields have their camelCase names and enum values their names, though ProtoJSON readers take more.
    fix: Serialize with ProtoJSON's defaults, without proto field names or enum numbers.
    invariant: true
    versions: ["1.0"]
  - id: client.unknown-field
    level: should
    section: "5.7"
    statement: A request has only fields that its message defines. An agent ignores any other, or refuses the call.
    fix: Correct the name, or move the value into `metadata`. `kind` and `blocking` ended with 0.3.
    invariant: true
    versions: ["1.0"]
  - id: client.range
    level: should
    section: "3.1.4"
    statement: The pageSize of ListTasks is from 1 to 100, and no historyLength is negative.
    fix: Leave the field out to get the agent's default.
    invariant: true
    versions: ["1.0"]
  - id: client.role
    level: should
    section: "4.1.5"
    statement: A client's message has the role ROLE_USER.
    fix: Set ROLE_USER, also when the client is itself an agent.
    invariant: true
    in:
      "0.3":
        section: "6.4"
        statement: A client's message has the role user.
        fix: Set user, also when the client is itself an agent.
  - id: client.message-id
    level: should
    section: "4.1.4"
    statement: Messages with different content have different ids.
    fix: Make a fresh messageId for each message, and repeat one only to retry.
    invariant: true
    in: { "0.3": { section: "6.4" } }
  - id: client.task-id
    level: must
    section: "3.4.2"
    statement: The taskId of a message is one that the agent issued.
    fix: Leave taskId out to start a task, and take it from the agent's reply to continue one.
    invariant: true
    in: { "0.3": { section: "6.1", level: should } }
  - id: client.task-context
    level: should
    section: "3.4.3"
    statement: A message that continues a task names that task's context, or none.
    fix: Take contextId from the task, or leave it out.
    invariant: true
    in: { "0.3": { section: "6.4" } }
  - id: client.finished-task
    level: should
    section: "3.1.1"
    statement: A client sends no message to a task that it has seen finished.
    fix: Leave taskId out, keep the contextId, and name the old task in referenceTaskIds.
    invariant: true
    in: { "0.3": { section: "7.1" } }
  - id: client.message-kind
    level: should
    section: "6.4"
    statement: A message has its kind, which the schema requires and the examples leave out.
    fix: Set kind to message.
    invariant: true
    versions: ["0.3"]

unobservable:
  - level: should
    section: "5.7"
    statement: A client ignores unknown fields, and reads every legal form of a reply.
    reason: Requests do not show it. Under a quirk, a client that cannot read a reply fails its own command.
  - level: should
    section: "3.4.1"
    statement: A client makes up a contextId only if it knows what the agent will do with it.
    reason: What a client knows is not on the wire.
  - level: must
    section: "4.3.3"
    statement: A client acknowledges a webhook, after checking its credentials and its task.
    reason: The journal holds the requests to the fixture, and not the answers to its deliveries.
  - version: "0.3"
    level: should
    section: "4.2"
    statement: A client verifies the server's certificate.
    reason: The fixture serves the client on loopback, and a request does not show it.
  - version: "0.3"
    level: should
    section: "5.6.3"
    statement: A client uses the preferred transport if it can, and falls back to another.
    reason: The kit cannot know which transports a client supports.
  - version: "0.3"
    level: should
    section: "7.10"
    statement: A client uses the extended card in place of the public one.
    reason: What a client has cached is not on the wire.
  - version: "0.3"
    level: must
    section: "11.2"
    statement: A client reads every card, and handles every error code.
    reason: Requests do not show it. Under a quirk or trouble, a client that cannot fails its own command.
