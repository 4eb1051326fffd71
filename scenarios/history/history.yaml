id: history/get
title: GetTask keeps to historyLength
covers: [history.bound, history.omitted, history.recent]
steps:
  - given: task
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 0 }
    expect: { rule: get.known }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 1 }
    expect: { rule: get.known }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 100 }
    expect: { rule: get.known }
---
id: history/list
title: ListTasks keeps to historyLength
covers: [history.bound, history.omitted]
steps:
  - given: task
  - call: ListTasks
    params: { contextId: "${task.contextId}", historyLength: 0 }
    expect: { rule: list.works }
  - call: ListTasks
    params: { contextId: "${task.contextId}", historyLength: 1 }
    expect: { rule: list.works }
---
id: history/send
title: A send keeps to historyLength
covers: [history.bound, history.omitted]
steps:
  - call: SendMessage
    behaviour: task
    params: { configuration: { historyLength: 0 } }
    expect: { rule: send.accepted }
---
id: history/stream
title: A streaming send keeps to historyLength
requires: [streaming]
covers: [history.bound, history.omitted]
steps:
  - call: SendStreamingMessage
    behaviour: streamed
    params: { configuration: { historyLength: 0 } }
    expect: { rule: stream.offered }
---
id: history/several-turns
title: A long history is cut to its most recent messages, in every operation
covers: [history.bound, history.recent, message.own-id]
steps:
  - given: input-required
  - call: SendMessage
    behaviour: another-turn
    params: { message: { taskId: "${task.id}" }, configuration: { historyLength: 1 } }
    expect: { rule: turn.accepted }
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}" }, configuration: { historyLength: 2 } }
    expect: { rule: turn.accepted }
  - call: GetTask
    params: { id: "${task.id}" }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 1 }
  - call: GetTask
    params: { id: "${task.id}", historyLength: 2 }
  - call: ListTasks
    params: { contextId: "${task.contextId}", historyLength: 2 }
