# The data model, wherever it appears.
rules:
  - id: schema.required
    level: must
    section: "5.7"
    statement: A required field is present and set, and a required list has an element.
    fix: Set the field, and check that its object is not wrapped in another. A ProtoJSON printer drops empty strings, zeros and empty lists unless it is told to keep them.
    invariant: true
  - id: schema.type
    level: must
    section: "1.4"
    statement: Each field has the JSON type that the proto gives it.
    fix: Serialize through the SDK's types, or correct the type of the field by hand.
    invariant: true
  - id: schema.enum
    level: must
    section: "5.5"
    statement: An enum is written as the full name of one of its set values.
    fix: Write names such as TASK_STATE_COMPLETED and ROLE_AGENT, not numbers or the lower-case names of 0.3.
    invariant: true
  - id: schema.field-name
    level: must
    section: "5.5"
    statement: Field names in JSON are camelCase.
    fix: Turn off the option that keeps proto field names, or serialize by alias.
    invariant: true
  - id: schema.oneof
    level: must
    section: "1.4"
    statement: A part, a reply to a send, a stream event and a security scheme each have exactly one of their members.
    fix: Wrap the value in the member that names its kind, such as task or statusUpdate, and set no second one.
    invariant: true
  - id: schema.timestamp
    level: must
    section: "5.6.1"
    statement: A timestamp is in UTC and ends in Z.
    fix: "Convert to UTC and write Z in place of an offset such as +00:00."
    invariant: true
  - id: schema.legacy-kind
    level: should
    section: "1.4"
    statement: Objects carry no kind field; the member's name tells the kind.
    fix: Drop the kind discriminator of 0.3.
    invariant: true
  - id: part.metadata
    level: should
    section: "4.1.6"
    statement: A part's metadata stays under its metadata field.
    fix: Copy the metadata as one object instead of spreading its keys into the part.
    invariant: true
  - id: artifact.unique-id
    level: should
    section: "4.1.7"
    statement: No two artifacts of a task share an id.
    fix: Make a new id for each artifact, and merge appended chunks into the artifact that they continue.
    invariant: true
  - id: artifact.for-output
    level: should
    section: "3.7"
    statement: A task's output is delivered as artifacts, not as status messages.
    fix: Stream the result as artifact chunks, and keep status messages for progress.
    invariant: true
  - id: message.role
    level: should
    section: "4.1.5"
    statement: A message from the agent has the role ROLE_AGENT.
    fix: Build a new message for the answer instead of returning the client's.
    invariant: true
  - id: message.context
    level: should
    section: "4.1.4"
    statement: A message from the agent names its context.
    fix: Set contextId on every message that the agent writes, status messages included.
    invariant: true
  - id: message.own-id
    level: should
    section: "4.1.4"
    statement: Each message from the agent has an id of its own.
    fix: Make a new messageId for each answer and each status message.
    invariant: true
  - id: message.belongs
    level: should
    section: "4.1.4"
    statement: A status message names the task and context that it is part of, or none.
    fix: Take taskId and contextId from the task that is being updated.
    invariant: true
  - id: auth-required.message
    level: should
    section: "7.6.1"
    statement: A task that waits for authorization says what it needs, unless that was agreed elsewhere.
    fix: Add a status message that explains the authorization.
    invariant: true
