rules:
  - id: team.greeting
    level: must
    section: "3.1.3"
    statement: A greeting is answered with a welcome.
    fix: Start the artifact's text with `welcome`.
  - id: team.manners
    level: should
    statement: A streamed answer says please.
    fix: Say please.
---
id: team/greeting
title: A greeting gets a welcome
steps:
  - call: SendMessage
    params: { message: { parts: [{ text: hello }] } }
    as: sent
  - call: GetTask
    params: { id: "${sent.task.id}" }
    expect:
      rule: team.greeting
      that: { path: "$.artifacts[0].parts[0].text", matches: "^welcome" }
---
id: team/manners
title: A streamed answer is polite
requires: [streaming]
steps:
  - call: SendStreamingMessage
    params: { message: { parts: [{ text: hello }] } }
    expect:
      rule: team.manners
      that: { path: "$..artifact.parts[0].text", matches: please }
---
id: team/question
title: A task can wait for input
steps:
  - given: input-required
    as: task
  - call: GetTask
    params: { id: "${task.id}" }
    expect:
      rule: team.greeting
      that: { path: $.status.state, equals: TASK_STATE_INPUT_REQUIRED }
