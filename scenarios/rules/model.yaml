# The data model, wherever it appears.
rules:
  - id: schema.required
    level: must
    section: "5.7"
    statement: A required field is present and set, and a required list has an element.
    fix: Set the field, and check that its object is not wrapped in another. A ProtoJSON printer drops empty strings, zeros and empty lists unless it is told to keep them.
    invariant: true
    in:
      "0.3":
        section: "11.1.5"
        statement: A required field is present.
        fix: Set the field, and check that its object is not wrapped in another.
  - id: schema.type
    level: must
    section: "1.4"
    statement: Each field has the JSON type that the proto gives it.
    fix: Serialize through the SDK's types, or correct the type of the field by hand.
    invariant: true
    in:
      "0.3":
        section: "11.1.5"
        statement: Each field has the JSON type that the schema gives it.
  - id: schema.enum
    level: must
    section: "5.5"
    statement: An enum is written as the full name of one of its set values.
    fix: Write names such as TASK_STATE_COMPLETED and ROLE_AGENT, not numbers or the lower-case names of 0.3.
    invariant: true
    in:
      "0.3":
        section: "11.1.5"
        statement: A state, a role and a kind are among the values of the schema.
        fix: Write values such as completed, agent and status-update, not the names of 1.0.
  - id: schema.field-name
    level: must
    section: "5.5"
    statement: Field names in JSON are camelCase.
    fix: Turn off the option that keeps proto field names, or serialize by alias.
    invariant: true
    in:
      "0.3":
        section: "11.1.5"
        fix: Serialize by alias, so that names are camelCase.
  - id: schema.oneof
    level: must
    section: "1.4"
    statement: A part, a reply to a send, a stream event and a security scheme each have exactly one of their members.
    fix: Set the member that names the kind, such as text, task or statusUpdate, and no second one. Keep the data of a part even if it is null.
    invariant: true
    in:
      "0.3":
        section: "6.6"
        statement: A file has either bytes or a uri.
        fix: Set one of the two, and leave the other out.
  - id: schema.timestamp
    level: must
    section: "5.6.1"
    statement: A timestamp is in UTC and ends in Z.
    fix: Convert to UTC and end with Z, not with an offset or with no zone.
    invariant: true
    in:
      "0.3":
        section: "6.2"
        statement: A timestamp is an ISO 8601 date and time.
        fix: Write it like 2027-01-02T10:30:00Z.
  - id: schema.legacy-kind
    level: should
    section: "1.4"
    statement: Objects carry no kind field; the member's name tells the kind.
    fix: Drop the kind discriminator of 0.3.
    invariant: true
    versions: ["1.0"]
  - id: part.metadata
    level: should
    section: "4.1.6"
    statement: A part's metadata stays under its metadata field.
    fix: Copy the metadata as one object instead of spreading its keys into the part.
    invariant: true
    versions: ["1.0"]
  - id: artifact.unique-id
    level: should
    section: "4.1.7"
    statement: No two artifacts of a task share an id.
    fix: Make a new id for each artifact, and merge appended chunks into the artifact that they continue.
    invariant: true
    in: { "0.3": { section: "6.7" } }
  - id: artifact.for-output
    level: should
    section: "3.7"
    statement: A task's output is delivered as artifacts, not as status messages.
    fix: Stream the result as artifact chunks, and keep status messages for progress.
    invariant: true
    in: { "0.3": { section: "6.1" } }
  - id: message.role
    level: should
    section: "4.1.5"
    statement: A message from the agent has the role ROLE_AGENT.
    fix: Build a new message for the answer instead of returning the client's.
    invariant: true
    in:
      "0.3":
        section: "6.4"
        statement: A message from the agent has the role agent.
  - id: message.context
    level: should
    section: "4.1.4"
    statement: A message from the agent names its context.
    fix: Set contextId on every message that the agent writes, status messages included.
    invariant: true
    versions: ["1.0"]
  - id: message.own-id
    level: should
    section: "4.1.4"
    statement: Each message from the agent has an id of its own.
    fix: Make a new messageId for each answer and each status message.
    invariant: true
    in: { "0.3": { section: "6.4" } }
  - id: message.belongs
    level: should
    section: "4.1.4"
    statement: A status message names the task and context that it is part of, or none.
    fix: Take taskId and contextId from the task that is being updated.
    invariant: true
    in: { "0.3": { section: "6.4" } }
  - id: auth-required.message
    level: should
    section: "7.6.1"
    statement: A task that waits for authorization says what it needs, unless that was agreed elsewhere.
    fix: Add a status message that explains the authorization.
    invariant: true
    in:
      "0.3":
        section: "4.5"
        statement: A task that waits for authorization says what it needs.
  - id: schema.null
    level: should
    section: "11.1.5"
    statement: An optional field with no value is left out, and is not written as null.
    fix: Serialize without unset fields, as exclude_none does in Pydantic.
    invariant: true
    versions: ["0.3"]
  - id: schema.message-kind
    level: should
    section: "6.4"
    statement: A message inside a task has its kind, which the schema requires and the examples leave out.
    fix: Set kind to message, in the history and in statuses too.
    invariant: true
    versions: ["0.3"]
