# Streams and subscriptions.
rules:
  - id: stream.offered
    level: must
    section: "3.1.2"
    statement: An agent whose card offers streaming streams.
    fix: Implement SendStreamingMessage, or set capabilities.streaming to false.
    in:
      "0.3":
        section: "7.2"
        fix: Implement message/stream, or set capabilities.streaming to false.
  - id: stream.not-offered
    level: must
    section: "3.3.4"
    statement: Without the streaming capability, both streaming operations get UnsupportedOperation.
    fix: Check the card's capability first, or declare streaming.
    in:
      "0.3":
        section: "7.2"
        level: should
        statement: Without the streaming capability, both streaming methods are refused.
  - id: stream.first-event
    level: must
    section: "3.1.2"
    statement: A send's stream begins with a task or a message.
    fix: Send the task before any update, on follow-up turns too, and send an error if the message is refused or the executor throws first.
    invariant: true
    versions: ["1.0"]
  - id: stream.single-message
    level: must
    section: "3.1.2"
    statement: A stream that begins with a message has nothing more.
    fix: Send one whole message. To stream pieces, make a task and send artifact chunks.
    invariant: true
    versions: ["1.0"]
  - id: stream.updates-only
    level: must
    section: "3.1.2"
    statement: After the task come status and artifact updates, and at most one closing snapshot.
    fix: Put messages inside status updates, and send a subscriber's snapshot to that subscriber alone.
    invariant: true
    versions: ["1.0"]
  - id: stream.after-terminal
    level: must
    section: "3.1.2"
    statement: No update follows a terminal state, and no error follows success.
    fix: Send every artifact before the terminal status, and that status once.
    invariant: true
    in:
      "0.3":
        section: "6.1"
        level: should
        statement: No artifact follows a terminal state, and no error follows success.
  - id: stream.closes
    level: must
    section: "3.1.2"
    statement: A stream closes after a terminal state or a message.
    fix: End the response after the last event, for subscribers too.
    invariant: true
    in:
      "0.3":
        section: "9.3"
        level: should
        statement: A stream closes after the update marked final, or after a terminal state.
  - id: stream.stays-open
    level: should
    section: "11.7"
    statement: A stream does not close while its task is submitted or working.
    fix: Keep the stream open until a terminal or interrupted status has been sent.
    invariant: true
    in:
      "0.3":
        section: "7.2"
        statement: A stream does not close while its task is at work, unless its last update is marked final.
  - id: stream.delivers
    level: must
    section: "3.5.2"
    statement: An open stream gets the status that its task settles in.
    fix: Publish every status to all open streams, and flush after each event.
    invariant: true
    in: { "0.3": { section: "7.2", level: should } }
  - id: stream.ends-cleanly
    level: should
    section: "3.1.2"
    statement: The stream of a task that completes does not end in an error.
    fix: Look in the agent's log for an event that could not be serialized or sent.
    invariant: true
    in: { "0.3": { section: "7.2" } }
  - id: stream.real-time
    level: should
    section: "3.1.2"
    statement: Events are sent as they happen.
    fix: Flush each event, and turn off buffering and compression for streams in any proxy.
    invariant: true
    in: { "0.3": { section: "7.2" } }
  - id: stream.order
    level: must
    section: "3.5.2"
    statement: Events come in the order that they were made.
    fix: Send a task's events through one queue.
    invariant: true
    in: { "0.3": { section: "7.2", level: should } }
  - id: stream.timestamps
    level: should
    section: "3.5.2"
    statement: The status times within a stream do not go backwards.
    fix: Stamp each status when it is published, and send events through one queue.
    invariant: true
    in: { "0.3": { section: "6.2" } }
  - id: stream.append
    level: should
    section: "4.2.2"
    statement: Only an artifact that was sent before is appended to.
    fix: Leave append false on the first chunk.
    invariant: true
    in: { "0.3": { section: "7.2.3" } }
  - id: stream.last-chunk
    level: should
    section: "4.2.2"
    statement: Nothing is appended to an artifact after its last chunk.
    fix: Set lastChunk on the final chunk only.
    invariant: true
    in: { "0.3": { section: "7.2.3" } }
  - id: stream.same-events
    level: must
    section: "3.5.2"
    statement: All streams of a task get the same events in the same order.
    fix: Send every stream its own copy of each event, unchanged.
    invariant: true
    versions: ["1.0"]
  - id: stream.independent
    level: must
    section: "3.5.2"
    statement: Closing a stream neither cancels its task nor disturbs the task's other streams.
    fix: Run the executor apart from the request, and on disconnect remove only that subscriber.
    in: { "0.3": { section: "7.9", level: should } }
  - id: stream.disconnect-harmless
    level: should
    section: "3.5.2"
    statement: A task whose stream was closed ends as it would have otherwise.
    fix: Do not let a failed write to a client fail the task.
    in: { "0.3": { section: "7.9" } }
  - id: subscribe.first-event
    level: must
    section: "3.1.6"
    statement: A subscription begins with the task as it stands.
    fix: Send a snapshot of the task before any update, or an error if the task is unknown or finished.
    invariant: true
    versions: ["1.0"]
  - id: subscribe.live
    level: must
    section: "3.1.6"
    statement: A task that is at work can be subscribed to.
    fix: Keep the task's event source for as long as the task runs.
    in: { "0.3": { section: "7.9", level: should } }
  - id: subscribe.paused
    level: should
    section: "3.1.6"
    statement: A task that waits for the client can be subscribed to.
    fix: Serve the snapshot from the store when no executor is running.
    versions: ["1.0"]
  - id: subscribe.unknown
    level: must
    section: "3.1.6"
    statement: SubscribeToTask answers an unknown id with TaskNotFound.
    fix: Look the task up before the stream opens, and keep the error's kind on the way out.
    in:
      "0.3":
        section: "8.2"
        level: should
        statement: tasks/resubscribe answers an unknown id with TaskNotFound.
  - id: subscribe.terminal
    level: must
    section: "3.1.6"
    statement: Subscribing to a finished task gets UnsupportedOperation.
    fix: Check the stored state before the stream opens, and raise UnsupportedOperation.
    versions: ["1.0"]
  - id: stream.final
    level: should
    section: "7.2.2"
    statement: A status update that ends its stream is marked final.
    fix: Set final on the update with the terminal or interrupted state.
    invariant: true
    versions: ["0.3"]
  - id: stream.after-final
    level: should
    section: "7.2.2"
    statement: No event follows the status update that is marked final.
    fix: Set final on the last event only, since clients stop reading there.
    invariant: true
    versions: ["0.3"]
