id: production/repeated-message
title: A repeated message gets the same task, and other content under its id is refused
versions: ["0.3", "1.0"]
profile: production
steps:
  - { call: SendMessage, behaviour: task, params: { message: { messageId: "${run}" } }, as: first }
  - call: SendMessage
    behaviour: task
    params: { message: { messageId: "${run}" } }
    expect: { rule: production.idempotent, that: { path: $.task.id, equals: "${first.task.id}" } }
  - call: SendMessage
    params: { message: { messageId: "${run}", parts: ["${prompt}", "${prompt}"] } }
    expect: { rule: production.id-reuse, error: ClientError }
---
id: production/concurrent-repeat
title: Copies of a message that overlap get one task
versions: ["0.3", "1.0"]
profile: production
steps:
  - together:
      - { call: SendMessage, behaviour: task, params: &same { message: { messageId: "${run}" } }, as: first }
      - { call: SendMessage, behaviour: task, params: *same, as: second, expect: &served { rule: production.idempotent } }
      - { call: SendMessage, behaviour: task, params: *same, as: third, expect: *served }
  - expect:
      rule: production.idempotent
      that: { path: "$['second','third'].task.id", equals: "${first.task.id}" }
---
id: production/lost-reply
title: A message that is sent again after its connection was lost gets the same task
versions: ["0.3", "1.0"]
profile: production
requires: [streaming]
steps:
  - { open: SendStreamingMessage, behaviour: working, params: &same { message: { messageId: "${run}" } }, as: lost }
  - close: lost
  - call: SendStreamingMessage
    behaviour: working
    params: *same
    expect: { rule: production.idempotent, that: { path: $.task.id, equals: "${lost.task.id}" } }
---
id: production/ids-of-another-caller
title: An outsider who uses the same message id gets a task of their own
versions: ["0.3", "1.0"]
profile: production
requires: [outsider]
steps:
  - { call: SendMessage, behaviour: task, params: &same { message: { messageId: "${run}" } }, as: mine }
  - call: SendMessage
    behaviour: task
    params: *same
    caller: outsider
    skip-on: Denied
    expect: { rule: production.id-scope, that: { path: $.task.id, excludes: "${mine.task.id}" } }
---
id: production/ids-of-another-tenant
title: The same message id under another tenant gets another task
profile: production
requires: [tenant]
steps:
  - assume: { path: $.interface.otherTenant, matches: . }
    otherwise: the card has no second tenant at this address
  - { call: SendMessage, behaviour: task, params: { message: { messageId: "${run}" } }, as: mine }
  - call: SendMessage
    behaviour: task
    params: { tenant: "${interface.otherTenant}", message: { messageId: "${run}" } }
    skip-on: Denied
    expect: { rule: production.id-scope, that: { path: $.task.id, excludes: "${mine.task.id}" } }
