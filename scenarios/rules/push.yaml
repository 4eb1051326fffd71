# Push notification configs and their delivery.
rules:
  - id: push.offered
    level: must
    section: "3.1.7"
    statement: An agent whose card offers push notifications serves their operations.
    fix: Give the server a config store and a sender, or set capabilities.pushNotifications to false.
    in: { "0.3": { section: "7.5", level: should } }
  - id: push.not-offered
    level: must
    section: "3.3.4"
    statement: Without the capability, each config operation gets PushNotificationNotSupported.
    fix: Check the card's capability first in all four operations, or declare it.
    in:
      "0.3":
        section: "8.2"
        level: should
        statement: Without the capability, each config method is refused with an error that blames the request.
  - id: push.unknown-task
    level: must
    section: "3.1.7"
    statement: Each config operation answers an unknown task with TaskNotFound.
    fix: Look the task up before touching its configs, when listing and deleting too.
    in: { "0.3": { section: "8.2", level: should } }
  - id: push.create
    level: must
    section: "3.1.7"
    statement: A config for an unfinished task is accepted, with or without an id.
    fix: Make an id when the request has none. Refuse an unwanted URL with InvalidParams.
    in: { "0.3": { section: "7.5" } }
  - id: push.takes-credentials
    level: should
    section: "4.3.2"
    statement: A config that is otherwise acceptable may have Bearer credentials.
    fix: Read authentication.scheme, which is a string; the list `schemes` is that of 0.3.
    in: { "0.3": { section: "6.9", fix: Read authentication.schemes and authentication.credentials. } }
  - id: push.updated
    level: should
    section: "7.5"
    statement: Setting a config again under its id replaces it.
    fix: Key the config store by the task's id and the config's id.
    versions: ["0.3"]
  - id: push.config-by-task
    level: should
    section: "7.6.1"
    statement: A task's only config can be read without pushNotificationConfigId.
    fix: Treat the config's id as optional, and return the task's config.
    versions: ["0.3"]
  - id: push.config-id
    level: must
    section: "3.1.7"
    statement: A config comes back with its id.
    fix: Return the stored config, with the id that it was given.
    invariant: true
    versions: ["1.0"]
  - id: push.config-kept
    level: must
    section: "3.1.8"
    statement: A config can be read back, with its task and URL, until its task finishes.
    fix: Store each config under its task and its own id, and return it as stored.
    invariant: true
    in: { "0.3": { section: "7.6" } }
  - id: push.listed
    level: must
    section: "3.1.9"
    statement: The list has every config of the task, and no other.
    fix: List every config of the task, inline ones too. If one config replaced another, give each an id of its own.
    in:
      "0.3":
        section: "7.7"
        level: should
        statement: The list has the configs of the task, and no other.
        fix: Store each config under its own id, inline configs too, and return them as an array.
  - id: push.paging
    level: must
    section: "3.1.9"
    statement: Following nextPageToken yields each config of the task, and comes to an end.
    fix: Start each page right after the last config of the page before, and end the last page with an empty token.
    versions: ["1.0"]
  - id: push.per-task
    level: must
    section: "3.1.8"
    statement: A config cannot be read, deleted or replaced through another task.
    fix: Key the config store by the task's id and the config's id together.
    in: { "0.3": { section: "7.6" } }
  - id: push.none-invented
    level: should
    section: "3.1.9"
    statement: A task that was given no config has none.
    fix: Store an inline config only when the request has one.
    in: { "0.3": { section: "7.7" } }
  - id: push.unknown-config
    level: must
    section: "3.1.8"
    statement: Reading a config that does not exist gets TaskNotFound.
    fix: Map a miss in the config store to TaskNotFound.
    in:
      "0.3":
        section: "7.6"
        level: should
        statement: Reading a config that does not exist gets an error.
        fix: Look the config up by pushNotificationConfigId.
  - id: push.deleted
    level: must
    section: "3.1.10"
    statement: A deleted config is gone, and its webhook gets no more calls.
    fix: Remove that one config from the store that the sender reads.
    in: { "0.3": { section: "7.8" } }
  - id: push.delete-repeat
    level: must
    section: "3.1.10"
    statement: Deleting a config again does no harm.
    fix: Succeed when the config is already gone.
    versions: ["1.0"]
  - id: push.delete-idempotent
    level: should
    section: "3.1.10"
    statement: Deleting a config again succeeds.
    fix: Answer as for the first delete, instead of with TaskNotFound.
    versions: ["1.0"]
  - id: push.delivered
    level: must
    section: "4.3.3"
    statement: Each configured webhook is called.
    fix: Wire a sender to the task's events, for inline configs and non-blocking sends too.
    invariant: true
    in: { "0.3": { section: "6.8", level: should } }
  - id: push.delivered-to-loopback
    level: should
    section: "4.3.3"
    statement: A webhook that was accepted is called.
    fix: "Wire a sender to the task's events. If the agent runs in a container, it cannot reach the kit's loopback: name an address with --webhook-url and --webhook-listen."
    invariant: true
    in: { "0.3": { section: "6.8" } }
  - id: push.final-state
    level: should
    section: "3.1.7"
    statement: A webhook hears of the state that its task settles in.
    fix: Send the last status before the task's configs are dropped.
    invariant: true
    in: { "0.3": { section: "9.5" } }
  - id: push.payload
    level: must
    section: "4.3.3"
    statement: A webhook call is a POST of one StreamResponse.
    fix: Wrap the payload in task, message, statusUpdate or artifactUpdate.
    invariant: true
    in:
      "0.3":
        section: "9.5"
        level: should
        statement: A webhook call is a POST of the task, or of one of its events.
        fix: Post the Task object, with its kind and no wrapper.
  - id: push.media-type
    level: should
    section: "4.3.3"
    statement: A webhook call is labelled application/a2a+json.
    fix: Set that Content-Type on the call.
    invariant: true
    in:
      "0.3":
        section: "9.5"
        statement: A webhook call is labelled application/json.
  - id: push.authentication
    level: must
    section: "4.3.3"
    statement: A webhook call carries the config's credentials.
    fix: Send an Authorization header made of authentication.scheme and authentication.credentials.
    invariant: true
    in:
      "0.3":
        section: "6.9"
        level: should
        fix: Send an Authorization header made of one of authentication.schemes and authentication.credentials.
  - id: push.url-kept
    level: must
    section: "4.3.3"
    statement: A webhook is called at the URL of its config, with its query.
    fix: Post to the URL as it was given, and do not rebuild it from its host and path.
    invariant: true
    in: { "0.3": { section: "6.8" } }
  - id: push.own-task
    level: must
    section: "4.3.3"
    statement: A webhook is told only of its own task.
    fix: Look configs up by the id of the event's task.
    invariant: true
    in: { "0.3": { section: "6.10" } }
  - id: push.token
    level: should
    section: "6.8"
    statement: A webhook call carries the config's token.
    fix: Send the token in the X-A2A-Notification-Token header.
    invariant: true
    versions: ["0.3"]
