# The checks of an agent whose traffic the proxy watches. They have no steps: a client makes the calls.
# `topic.*` covers the invariants of a topic. With `operations`, a check is exercised only by those.
# The last check also reports the rules that no other covers, and the calls that were not judged.
- id: agent/card
  title: The card is complete, and its addresses and schemes can be used
  bindings: [card]
  covers: [card.*, signature.form, signature.typ]
- id: agent/messages
  title: Messages are answered as they ask, in their task and context
  operations: [SendMessage, SendStreamingMessage]
  covers: [send.*, context.*, message.*]
- id: agent/tasks
  title: Tasks keep their ids, states, artifacts and history
  operations: [SendMessage, SendStreamingMessage, GetTask, ListTasks, CancelTask, SubscribeToTask]
  covers: [task.*, history.*, artifact.*, auth-required.*]
- id: agent/streams
  title: Streams begin, go on and end in order
  operations: [SendStreamingMessage, SubscribeToTask]
  covers: [stream.*, subscribe.*, sse.*]
- id: agent/lists
  title: Lists of tasks are filtered, ordered and paged
  operations: [ListTasks]
  covers: [list.*]
- id: agent/push-configs
  title: Webhook configurations are kept as they were given
  operations: [CreateTaskPushNotificationConfig, GetTaskPushNotificationConfig, ListTaskPushNotificationConfigs]
  covers: [push.config-id, push.config-kept]
- id: agent/schema
  title: Replies are valid messages of the model
  covers: [schema.*, part.*]
- id: agent/binding
  title: Replies and errors have the form that their binding gives them
  covers: [operation.*, error.*, jsonrpc.*, rest.*, grpc.*, input.*, extension.*]
