# What each binding adds, and what all have in common.
rules:
  - id: interface.answers
    level: must
    section: "8.3.1"
    statement: Each interface of the card speaks the binding and version that it claims, at its URL.
    fix: Correct the URL's path in the card, or mount the 1.x methods and routes there.
    invariant: true
    in:
      "0.3":
        section: "5.6.1"
        fix: Correct `url` in the card, or mount the 0.3 methods there.
  - id: operation.served
    level: must
    section: "3.1"
    statement: An interface serves the operations that send a message, read a task and cancel it.
    fix: Route the operation at the interface's URL.
    invariant: true
    in: { "0.3": { section: "11.1.2" } }
  - id: binding.equivalent
    level: must
    section: "5.1"
    statement: A task is the same on every binding, and so is the extended card.
    fix: Serve all bindings from one handler and one store, and convert every field.
    invariant: true
    versions: ["1.0"]
  - id: error.status
    level: must
    section: "5.4"
    statement: An A2A error has the HTTP or gRPC status of the error table.
    fix: Map each error by the table in section 5.4.
    invariant: true
    versions: ["1.0"]
  - id: error.status-1-0-0
    level: should
    section: "5.4"
    statement: An A2A error has the status of release 1.0.1, which changed six of them.
    fix: Upgrade the SDK, or map the error by the table of 1.0.1.
    invariant: true
    versions: ["1.0"]
  - id: error.message
    level: must
    section: "3.3.2"
    statement: An error has a message for people.
    fix: Set the message to a sentence that says what went wrong.
    invariant: true
    in: { "0.3": { section: "6.12" } }
  - id: error.details
    level: must
    section: "3.3.2"
    statement: An error's details are a list of objects that each have @type.
    fix: Put the details in a list, as google.rpc.ErrorInfo or BadRequest objects.
    invariant: true
    versions: ["1.0"]
  - id: jsonrpc.envelope
    level: must
    section: "9.3"
    statement: Each reply and event is a JSON-RPC 2.0 response with either a result or an error.
    fix: Wrap every reply, event and failure in an envelope, and catch errors before the web framework does.
    invariant: true
    in: { "0.3": { section: "6.11.2" } }
  - id: jsonrpc.id
    level: must
    section: "9.3"
    statement: A response repeats the request's id, with its type.
    fix: Copy the id as it came, into each event of a stream too.
    invariant: true
    in: { "0.3": { section: "6.11.2" } }
  - id: jsonrpc.error-object
    level: must
    section: "9.5"
    statement: An error's code is an integer.
    fix: Write the code as a JSON number.
    invariant: true
    in: { "0.3": { section: "6.12" } }
  - id: jsonrpc.error-info
    level: should
    section: "9.5"
    statement: An A2A error has an ErrorInfo with its reason and the domain a2a-protocol.org.
    fix: Add a google.rpc.ErrorInfo object to error.data.
    invariant: true
    versions: ["1.0"]
  - id: jsonrpc.media-type
    level: should
    section: "9.1"
    statement: A reply is labelled application/json.
    fix: Set that Content-Type on JSON-RPC replies.
    invariant: true
    in: { "0.3": { section: "3.2.1", level: must } }
  - id: jsonrpc.success-status
    level: should
    section: "9.1"
    statement: A result comes with a successful HTTP status.
    fix: Answer with HTTP 200.
    invariant: true
    in: { "0.3": { section: "7" } }
  - id: jsonrpc.parse-error
    level: must
    section: "9.5"
    statement: A body that is no JSON gets -32700.
    fix: Read the body inside the JSON-RPC handler, and map the parser's failure to -32700.
    in: { "0.3": { section: "8.1" } }
  - id: jsonrpc.invalid-request
    level: must
    section: "9.5"
    statement: JSON that is no JSON-RPC 2.0 request gets -32600.
    fix: Check jsonrpc, method and the type of id before looking at params.
    in: { "0.3": { section: "8.1" } }
  - id: jsonrpc.unknown-method
    level: must
    section: "9.5"
    statement: An unknown method gets -32601.
    fix: Answer -32601 when no handler has the name.
    in: { "0.3": { section: "8.1" } }
  - id: jsonrpc.any-id
    level: must
    section: "9.3"
    statement: A request's id may be any string or number.
    fix: Keep the id as a JSON value, and do not take 0 or an empty string for absent.
    in: { "0.3": { section: "6.11.1" } }
  - id: jsonrpc.optional-params
    level: should
    section: "9.4.8"
    statement: A request with no parameters may leave params out.
    fix: Read absent params as an empty object.
    in: { "0.3": { section: "6.11.1" } }
  - id: jsonrpc.notification
    level: should
    section: "9.3"
    statement: A request with no id gets no response.
    fix: Answer a notification with an empty body.
    in: { "0.3": { section: "6.11.1" } }
  - id: jsonrpc.batch
    level: must
    section: "9.3"
    statement: A batch or a notification is served or refused, and does not break the agent.
    fix: Answer an array with -32600 if batches are not served.
    in: { "0.3": { section: "3.2.1" } }
  - id: rest.json
    level: must
    section: "11.4"
    statement: A successful reply, and each event, is one JSON document.
    fix: Serialize the response message as UTF-8 JSON.
    invariant: true
    versions: ["1.0"]
  - id: rest.media-type
    level: should
    section: "11.1"
    statement: A reply is labelled application/a2a+json.
    fix: Set that Content-Type on HTTP+JSON replies, errors included.
    invariant: true
    versions: ["1.0"]
  - id: rest.request-media-type
    level: should
    section: "11.1"
    statement: A request labelled application/a2a+json is read.
    fix: Add that media type to those of the JSON body parser.
    versions: ["1.0"]
  - id: rest.error-body
    level: must
    section: "11.6"
    statement: An error's body has an error object whose code is the HTTP status.
    fix: Write errors as google.rpc.Status under error, and catch them before the web framework does.
    invariant: true
    versions: ["1.0"]
  - id: rest.problem-json
    level: should
    section: "11.6"
    statement: Errors are google.rpc.Status objects rather than problem details.
    fix: Replace application/problem+json bodies with an error object that has an ErrorInfo.
    invariant: true
    versions: ["1.0"]
  - id: rest.error-info
    level: must
    section: "11.6"
    statement: An A2A error has an ErrorInfo with its reason and the domain a2a-protocol.org.
    fix: Add a google.rpc.ErrorInfo object to error.details, since several errors share one status.
    invariant: true
    versions: ["1.0"]
  - id: rest.stream-error
    level: must
    section: "11.6"
    statement: An error that is known before a stream starts has its own HTTP status.
    fix: Validate the request and look the task up before sending the headers.
    invariant: true
    versions: ["1.0"]
  - id: sse.media-type
    level: must
    section: "9.4.2"
    statement: A streaming operation answers with text/event-stream, on HTTP+JSON too (11.7).
    fix: Send server-sent events under that Content-Type, even for a single message.
    invariant: true
    in: { "0.3": { section: "3.3.1" } }
  - id: sse.framing
    level: must
    section: "9.4.2"
    statement: Each event is a data field followed by a blank line, on HTTP+JSON too (11.7).
    fix: "Write \"data: \", the JSON and two line ends for each event, the last included."
    invariant: true
    in: { "0.3": { section: "3.3.1" } }
  - id: grpc.framing
    level: must
    section: "10.1"
    statement: A gRPC reply is labelled application/grpc, and is well-formed protobuf messages followed by a status in the trailers.
    fix: Generate the service from the 1.0 proto, keep strings UTF-8, numbers finite and times in range, and let the content-type and the HTTP/2 trailers through any proxy unchanged.
    invariant: true
    versions: ["1.0"]
  - id: grpc.status-details
    level: should
    section: "10.6"
    statement: An error's details are a google.rpc.Status with the code of the call.
    fix: Serialize the whole Status as protobuf, with the gRPC code, and leave the base64 to the gRPC library.
    invariant: true
    versions: ["1.0"]
  - id: grpc.error-info
    level: must
    section: "10.6"
    statement: An A2A error has an ErrorInfo with its reason and the domain a2a-protocol.org.
    fix: Send a google.rpc.Status with the ErrorInfo in grpc-status-details-bin.
    invariant: true
    versions: ["1.0"]
