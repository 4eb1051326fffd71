# The errors that no request can provoke from a correct agent. The fixture gives them on demand.
rules:
  - id: fixture.error
    level: must
    statement: The fixture answers with the error that a message asks for.
    fix: Correct the built-in behaviours.
---
id: fixture/errors
title: Errors that only the agent can cause are well-formed
versions: ["0.3", "1.0"]
steps:
  - call: SendMessage
    params: { message: { parts: [text: tck-error-InvalidAgentResponse] } }
    expect: { rule: fixture.error, error: InvalidAgentResponse }
  - call: SendMessage
    params: { message: { parts: [text: tck-error-ExtendedAgentCardNotConfigured] } }
    expect: { rule: fixture.error, error: ExtendedAgentCardNotConfigured }
  - call: SendMessage
    params: { message: { parts: [text: tck-error-Internal] } }
    expect: { rule: fixture.error, error: Internal }
