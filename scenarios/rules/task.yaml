# A task's life, and reading it back.
rules:
  - id: task.unique-id
    level: must
    section: "3.4.2"
    statement: Each new task gets an id that no other has.
    fix: Make ids at random, and not from the context, the clock or the message's content.
    invariant: true
    in: { "0.3": { section: "6.1" } }
  - id: task.ids-fixed
    level: must
    section: "3.4.3"
    statement: A task keeps its id and its context for life, in every reply and event.
    fix: Take both ids from the stored task, also when a follow-up names only the task.
    invariant: true
    in: { "0.3": { section: "6.1" } }
  - id: task.requested-id
    level: must
    section: "3.1.3"
    statement: The task that comes back is the one that was asked for.
    fix: Look the task up by the id in the request.
    invariant: true
    in: { "0.3": { section: "7.3" } }
  - id: task.terminal-final
    level: must
    section: "4.1.3"
    statement: A task that was shown in a terminal state stays in that state.
    fix: Store a state before announcing it, stop the work on cancel, and refuse writes to a finished task.
    invariant: true
    in: { "0.3": { section: "6.1" } }
  - id: task.artifacts-kept
    level: must
    section: "3.1.3"
    statement: A finished task holds every artifact that was delivered for it.
    fix: Save each artifact to the task store, under the id that it was sent with.
    invariant: true
    in: { "0.3": { section: "7.3", level: should } }
  - id: task.artifact-content
    level: should
    section: "4.2.2"
    statement: What was delivered adds up to the stored artifacts.
    fix: Apply append and replace the same way in the store and in the stream, and send an event for each artifact.
    invariant: true
    in: { "0.3": { section: "7.2.3" } }
  - id: task.stored
    level: must
    section: "3.1.3"
    statement: A task that is still at work is known to the operations that take its id.
    fix: Give the server a task store, and share it among all workers.
    invariant: true
    in: { "0.3": { section: "11.1.2" } }
  - id: get.known
    level: must
    section: "3.1.3"
    statement: GetTask returns a task that the agent still has.
    fix: Save the task before its id is first sent, and give historyLength a default.
    invariant: true
    in:
      "0.3":
        section: "7.3"
        statement: tasks/get returns a task that the agent still has.
  - id: get.timely
    level: should
    section: "3.1.3"
    statement: A task can be read as soon as its id has been sent, and reads keep up with it.
    fix: Save the task when it is made and at each change, and serve reads from a store that is current.
    invariant: true
    in: { "0.3": { section: "7.3" } }
  - id: get.unknown
    level: must
    section: "3.1.3"
    statement: GetTask answers an unknown id with TaskNotFound.
    fix: Map a miss in the task store to TaskNotFound.
    in:
      "0.3":
        section: "8.2"
        level: should
        statement: tasks/get answers an unknown id with TaskNotFound.
  - id: get.current
    level: should
    section: "3.1.3"
    statement: GetTask shows the state that the task was last announced in.
    fix: Write each status to the store before sending it.
    in:
      "0.3":
        section: "7.3"
        statement: tasks/get shows the state that the task was last announced in.
  - id: history.bound
    level: must
    section: "3.2.4"
    statement: A reply has no more history than historyLength asks for.
    fix: Cut the history in every operation that takes historyLength, and do not read 0 as unset.
    invariant: true
    in:
      "0.3":
        section: "7.3.1"
        level: should
        statement: A reply has no more history than a historyLength above 0 asks for.
        fix: Cut the history in every method that takes historyLength.
  - id: history.omitted
    level: should
    section: "3.2.4"
    statement: At historyLength 0 the history field is left out.
    fix: Drop the field instead of writing an empty list.
    invariant: true
    versions: ["1.0"]
  - id: history.recent
    level: should
    section: "3.2.4"
    statement: A shortened history is its most recent messages.
    fix: Keep the end of the list, not its start.
    invariant: true
    in: { "0.3": { section: "7.3.1" } }
  - id: history.kept
    level: should
    section: "3.3.1"
    statement: A read leaves the task's history as it was.
    fix: Cut a copy of the task to historyLength, not the stored one.
    invariant: true
    in: { "0.3": { section: "7.3" } }
  - id: history.content
    level: should
    section: "3.7"
    statement: A client's message in a task's history has what the client sent.
    fix: Store each message as it came, and decode bytes from either base64 alphabet.
    invariant: true
    in: { "0.3": { section: "6.1", fix: Store each message as it came. } }
  - id: history.own
    level: should
    section: "3.7"
    statement: A task's history has no message of another context.
    fix: Give each task a list of its own, and look for one that all tasks share.
    in: { "0.3": { section: "6.1" } }
  - id: cancel.unknown
    level: must
    section: "3.1.5"
    statement: CancelTask answers an unknown id with TaskNotFound.
    fix: Look the task up before canceling it.
    in:
      "0.3":
        section: "8.2"
        level: should
        statement: tasks/cancel answers an unknown id with TaskNotFound.
  - id: cancel.terminal
    level: must
    section: "3.1.5"
    statement: A finished task cannot be canceled, and the error is TaskNotCancelable.
    fix: Check for a terminal state before canceling, and raise TaskNotCancelable.
    in: { "0.3": { section: "8.2", level: should } }
  - id: cancel.live
    level: must
    section: "3.1.5"
    statement: Canceling an unfinished task gives the task, or TaskNotCancelable.
    fix: Implement cancel in the executor, or raise TaskNotCancelable where work cannot be stopped.
    in: { "0.3": { section: "7.4", level: should } }
  - id: cancel.takes-effect
    level: should
    section: "3.1.5"
    statement: A task whose cancel was accepted comes to an end.
    fix: Publish TASK_STATE_CANCELED and store it, also for a task that waits for input.
    in:
      "0.3":
        section: "7.4"
        fix: Publish the state canceled and store it, also for a task that waits for input.
  - id: cancel.repeat
    level: must
    section: "3.3.1"
    statement: A second cancel gives the canceled task, TaskNotCancelable or TaskNotFound.
    fix: Treat a canceled task like any other finished one, or return it unchanged.
    versions: ["1.0"]
