# Sending messages, contexts and turns.
rules:
  - id: send.accepted
    level: must
    section: "3.1.1"
    statement: A valid message gets a task or a message.
    fix: Accept every optional field of the request, and make a task when the message names none.
    in: { "0.3": { section: "7.1" } }
  - id: send.valid-options
    level: should
    section: "3.2.1"
    statement: A valid context, push config or metadata gives no internal error.
    fix: Look in the agent's log. If the value is unwanted, raise InvalidParams.
    invariant: true
    in: { "0.3": { section: "7.1.1" } }
  - id: send.blocking
    level: must
    section: "3.2.2"
    statement: By default a send returns only when its task has finished or waits for the client.
    fix: Wait for a terminal or interrupted state unless returnImmediately is true.
    invariant: true
    in:
      "0.3":
        section: "7.1.1"
        level: should
        statement: With blocking, a send returns only when its task has finished or waits for the client.
        fix: Wait for a terminal or interrupted state when configuration.blocking is true, or refuse the message.
  - id: send.returns
    level: must
    section: "3.2.2"
    statement: A blocking send returns once its task has finished or waits for the client.
    fix: End the wait on all six such states, and also when the executor throws.
    invariant: true
    in: { "0.3": { section: "7.1" } }
  - id: send.blocking-artifacts
    level: must
    section: "3.2.2"
    statement: The reply to a blocking send has all of the task's artifacts.
    fix: Build the reply from the stored task after the last event.
    invariant: true
    in: { "0.3": { section: "7.1", level: should } }
  - id: send.non-blocking
    level: must
    section: "3.2.2"
    statement: With returnImmediately a send returns while the task is still at work.
    fix: Read configuration.returnImmediately, reply after the first task event, and work on in the background.
    invariant: true
    in:
      "0.3":
        section: "7.1.1"
        level: should
        statement: With blocking set to false, a send returns while the task is still at work.
        fix: Read configuration.blocking, reply after the first task event, and work on in the background.
  - id: send.unknown-task
    level: must
    section: "3.4.2"
    statement: A message that names an unknown task gets TaskNotFound.
    fix: Look message.taskId up, and raise TaskNotFound in place of making a task.
    in: { "0.3": { section: "6.1", level: should } }
  - id: send.terminal
    level: must
    section: "3.1.1"
    statement: A message to a finished task gets UnsupportedOperation.
    fix: Check for a terminal state before running the executor, and raise UnsupportedOperation.
    in:
      "0.3":
        section: "7.1"
        statement: A message to a finished task gets an error.
        fix: Check for a terminal state before running the executor.
  - id: send.media-type
    level: must
    section: "3.1.1"
    statement: A part of an unsupported media type is taken, or refused with ContentTypeNotSupported.
    fix: Compare each part's mediaType with the card's input modes, and raise ContentTypeNotSupported.
    in:
      "0.3":
        section: "8.2"
        level: should
        fix: Compare each file's mimeType with the card's input modes, and raise ContentTypeNotSupported.
  - id: send.media-type-error
    level: should
    section: "3.1.1"
    statement: The refusal of a media type is ContentTypeNotSupported rather than InvalidParams.
    fix: Raise ContentTypeNotSupported, so that clients can tell it from a malformed request.
    in: { "0.3": { section: "8.2" } }
  - id: send.part-kinds
    level: should
    section: "4.1.6"
    statement: Each kind of part is taken, or refused with an error that blames the request.
    fix: Handle text, raw, url and data parts, and refuse those that the agent cannot use.
    in:
      "0.3":
        section: "6.5"
        level: should
        fix: Handle text, file and data parts, and refuse those that the agent cannot use.
  - id: send.same-task
    level: must
    section: "3.4.3"
    statement: A message that names a task continues that task.
    fix: Load the task by message.taskId instead of making a new one.
    invariant: true
    in: { "0.3": { section: "7.1" } }
  - id: context.kept
    level: must
    section: "3.4.1"
    statement: A context that the client names is kept or refused, and never replaced.
    fix: Use message.contextId when it is set, or refuse the message.
    invariant: true
    in:
      "0.3":
        section: "6.4"
        level: should
        statement: A message that names a context is answered in that context, or refused.
  - id: context.chosen
    level: must
    section: "3.4.1"
    statement: A context id of the client's making is taken, or refused with an error that blames the request.
    fix: Validate the id, and raise InvalidParams if it cannot be used.
    versions: ["1.0"]
  - id: context.continued
    level: should
    section: "3.4.3"
    statement: A context that the agent issued can start another task.
    fix: Accept a message that has a contextId and no taskId.
    in: { "0.3": { section: "6.1" } }
  - id: context.mismatch
    level: must
    section: "3.4.3"
    statement: A message whose context is not that of its task is refused.
    fix: Compare message.contextId with the stored task's, and raise InvalidParams.
    versions: ["1.0"]
  - id: turn.accepted
    level: should
    section: "3.4.3"
    statement: A task that waits for input takes the next message.
    fix: Be ready for the follow-up before announcing the pause, and infer its context from the task.
    in: { "0.3": { section: "7.1" } }
  - id: turn.refusal-harmless
    level: should
    section: "3.3.2"
    statement: A message that is refused leaves its task as it was.
    fix: Validate the message before the executor runs, so that the refusal does not fail the task.
    versions: ["1.0"]
  - id: turn.during-auth
    level: should
    section: "7.6.1"
    statement: A task that waits for authorization takes messages.
    fix: Treat TASK_STATE_AUTH_REQUIRED as a pause and not as the end.
    in:
      "0.3":
        section: "4.5"
        fix: Treat auth-required as a pause and not as the end.
  - id: turn.while-working
    level: should
    section: "3.3.3"
    statement: A message to a working task is taken, or refused with an error that blames the request.
    fix: Queue the message, or raise UnsupportedOperation.
    versions: ["1.0"]
