id: input/no-message
title: A send with no message is refused
versions: ["0.3", "1.0"]
covers: [input.internal-error, input.error-code]
steps:
  - { call: SendMessage, omit: [message], expect: { rule: input.required, error: Invalid } }
---
id: input/no-message-id
title: A message with no id is refused
versions: ["0.3", "1.0"]
steps:
  - { call: SendMessage, omit: [message.messageId], expect: { rule: input.required, error: Invalid } }
---
id: input/no-role
title: A message with no role is refused
versions: ["0.3", "1.0"]
covers: [input.invalid-output]
steps:
  - call: SendMessage
    versions: ["1.0"]
    params: { message: { role: ROLE_UNSPECIFIED } }
    expect: { rule: input.required, error: Invalid }
  - { call: SendMessage, omit: [message.role], expect: { rule: input.required, error: Invalid } }
---
id: input/no-parts
title: A message with no parts is refused
covers: [input.internal-error, input.error-code, input.invalid-output]
steps:
  - call: SendMessage
    params: { message: { parts: [] } }
    expect: { rule: input.required, error: Invalid }
---
id: input/empty-part
title: A part with no content is refused
versions: ["0.3", "1.0"]
steps:
  - call: SendMessage
    params: { message: { parts: [{}] } }
    expect: &refused { rule: input.required, error: [Invalid, ContentTypeNotSupported] }
  - { call: SendMessage, params: { message: { parts: ["${prompt}", {}] } }, expect: *refused }
---
id: input/two-contents
title: A part with two contents is refused
requires: [json]
steps:
  - call: SendMessage
    params: { message: { parts: [{ text: one, data: { two: 2 } }] } }
    expect: { rule: input.types, error: [Invalid, ContentTypeNotSupported] }
---
id: input/parts-of-wrong-type
title: A message whose parts are no list is refused
versions: ["0.3", "1.0"]
requires: [json]
covers: [input.internal-error]
steps:
  - call: SendMessage
    params: { message: { parts: hello } }
    expect: { rule: input.types, error: Invalid }
---
id: input/fields-of-wrong-type
title: A send whose optional fields have the wrong type is refused
versions: ["0.3", "1.0"]
requires: [json]
covers: [input.internal-error]
steps:
  - { call: SendMessage, params: { message: { metadata: plain } }, expect: &refused { rule: input.types, error: Invalid } }
  - { call: SendMessage, params: { message: { extensions: { not: a list } } }, expect: *refused }
  - { call: SendMessage, params: { configuration: 7 }, expect: *refused }
---
id: input/bad-base64
title: A file whose bytes are no base64 is refused
versions: ["0.3", "1.0"]
requires: [json]
covers: [input.internal-error]
steps:
  - call: SendMessage
    params: { message: { parts: ["${prompt}", { raw: "n!o?t", mediaType: text/plain }] } }
    expect: { rule: input.values, error: [Invalid, ContentTypeNotSupported] }
---
id: input/answer-with-no-parts
title: An answer is validated like a first message
covers: [input.internal-error]
steps:
  - given: input-required
    share: paused-task
  - call: SendMessage
    behaviour: answer
    params: { message: { taskId: "${task.id}", parts: [] } }
    expect: { rule: input.required, error: Invalid }
---
id: input/null-fields
title: A field that is null counts as absent
requires: [json]
steps:
  - call: SendMessage
    share: parts
    params:
      message: { contextId: null, taskId: null, metadata: null, extensions: null }
      configuration: null
    expect: { rule: input.defaults }
---
id: input/empty-task-id
title: A taskId that is written out as an empty string counts as absent
requires: [json, streaming]
steps:
  - { call: SendStreamingMessage, share: canceled-stream, params: { message: { taskId: "" } }, expect: { rule: input.defaults } }
---
id: input/unknown-role
title: A message with an unknown role is refused
versions: ["0.3", "1.0"]
requires: [json]
steps:
  - call: SendMessage
    params: { message: { role: ROLE_NARRATOR } }
    expect: { rule: input.values, error: Invalid }
---
id: input/negative-history-on-send
title: A send with a negative historyLength is refused
steps:
  - call: SendMessage
    params: { configuration: { historyLength: -1 } }
    expect: { rule: input.values, error: Invalid }
---
id: input/stream-with-no-parts
title: A streaming send is validated like any other
versions: ["0.3", "1.0"]
requires: [streaming]
covers: [input.error-code, input.internal-error, rest.stream-error]
steps:
  - call: SendStreamingMessage
    versions: ["1.0"]
    params: { message: { parts: [] } }
    expect: &refused { rule: input.required, error: Invalid }
  - { call: SendStreamingMessage, omit: [message.messageId], expect: *refused }
---
id: input/unknown-fields
title: Unknown fields in a message are ignored
versions: ["0.3", "1.0"]
requires: [json]
steps:
  - call: SendMessage
    share: options
    invalid: true
    params:
      laterField: 1
      message: { laterField: { a: 1 } }
      configuration: { laterField: true }
    expect: { rule: input.unknown-fields }
---
id: input/unknown-field-in-a-part
title: An unknown field in a part is ignored
versions: ["0.3", "1.0"]
requires: [json]
steps:
  # This shows that the part alone will do.
  - { call: SendMessage, share: options, params: { message: { parts: [{ text: "${prompt.text}" }] } }, skip-on: AnyError }
  - call: SendMessage
    share: parts
    invalid: true
    params: { message: { parts: [{ text: "${prompt.text}", laterField: 1 }] } }
    expect: { rule: input.unknown-fields }
