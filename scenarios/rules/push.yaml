# Push notification configs and their delivery.
rules:
  - id: push.offered
    level: must
    section: "3.1.7"
    statement: An agent whose card offers push notifications serves their operations.
    fix: Give the server a config store and a sender, or set capabilities.pushNotifications to false.
  - id: push.not-offered
    level: must
    section: "3.3.4"
    statement: Without the capability, each config operation gets PushNotificationNotSupported.
    fix: Check the card's capability first in all four operations, or declare it.
  - id: push.unknown-task
    level: must
    section: "3.1.7"
    statement: Each config operation answers an unknown task with TaskNotFound.
    fix: Look the task up before touching its configs, when listing and deleting too.
  - id: push.create
    level: must
    section: "3.1.7"
    statement: A config for an unfinished task is accepted, with or without an id.
    fix: Make an id when the request has none. Refuse an unwanted URL with InvalidParams.
  - id: push.config-id
    level: must
    section: "3.1.7"
    statement: A config comes back with its id.
    fix: Return the stored config, with the id that it was given.
    invariant: true
  - id: push.config-kept
    level: must
    section: "3.1.8"
    statement: A config can be read back, with its task and URL, until its task finishes.
    fix: Store each config under its task and its own id, and return it as stored.
    invariant: true
  - id: push.listed
    level: must
    section: "3.1.9"
    statement: The list has every config of the task, and no other.
    fix: Give each config a new id instead of the task's, and store inline configs too. Wrap the list in configs, also when it is empty, with a nextPageToken if more follow.
  - id: push.per-task
    level: must
    section: "3.1.8"
    statement: A config cannot be read, deleted or replaced through another task.
    fix: Key the config store by the task's id and the config's id together.
  - id: push.none-invented
    level: should
    section: "3.1.9"
    statement: A task that was given no config has none.
    fix: Store an inline config only when the request has one.
  - id: push.unknown-config
    level: must
    section: "3.1.8"
    statement: Reading a config that does not exist gets TaskNotFound.
    fix: Map a miss in the config store to TaskNotFound.
  - id: push.deleted
    level: must
    section: "3.1.10"
    statement: A deleted config is gone, and its webhook gets no more calls.
    fix: Remove that one config from the store that the sender reads.
  - id: push.delete-repeat
    level: must
    section: "3.1.10"
    statement: Deleting a config again does no harm.
    fix: Succeed when the config is already gone.
  - id: push.delete-idempotent
    level: should
    section: "3.1.10"
    statement: Deleting a config again succeeds.
    fix: Answer as for the first delete, instead of with TaskNotFound.
  - id: push.delivered
    level: must
    section: "4.3.3"
    statement: Each configured webhook is called.
    fix: Wire a sender to the task's events, for inline configs and non-blocking sends too.
    invariant: true
  - id: push.delivered-to-loopback
    level: should
    section: "4.3.3"
    statement: A webhook that was accepted is called.
    fix: "Wire a sender to the task's events. If the agent runs in a container, it cannot reach the kit's loopback: name an address with --webhook-url and --webhook-listen."
    invariant: true
  - id: push.final-state
    level: should
    section: "3.1.7"
    statement: A webhook hears of the state that its task settles in.
    fix: Send the last status before the task's configs are dropped.
    invariant: true
  - id: push.payload
    level: must
    section: "4.3.3"
    statement: A webhook call is a POST of one StreamResponse.
    fix: Wrap the payload in task, message, statusUpdate or artifactUpdate.
    invariant: true
  - id: push.media-type
    level: should
    section: "4.3.3"
    statement: A webhook call is labelled application/a2a+json.
    fix: Set that Content-Type on the call.
    invariant: true
  - id: push.authentication
    level: must
    section: "4.3.3"
    statement: A webhook call carries the config's credentials.
    fix: Send an Authorization header made of authentication.scheme and authentication.credentials.
    invariant: true
  - id: push.url-kept
    level: must
    section: "4.3.3"
    statement: A webhook is called at the URL of its config, with its query.
    fix: Post to the URL as it was given, and do not rebuild it from its host and path.
    invariant: true
  - id: push.own-task
    level: must
    section: "4.3.3"
    statement: A webhook is told only of its own task.
    fix: Look configs up by the id of the event's task.
    invariant: true
