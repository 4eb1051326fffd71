id: input/no-message
title: A send with no message is refused
covers: [input.internal-error, input.error-code]
steps:
  - { call: SendMessage, omit: [message], expect: { rule: input.required, error: Invalid } }
---
id: input/no-message-id
title: A message with no id is refused
steps:
  - { call: SendMessage, omit: [message.messageId], expect: { rule: input.required, error: Invalid } }
---
id: input/no-role
title: A message with no role is refused
covers: [input.invalid-output]
steps:
  - call: SendMessage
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
steps:
  - call: SendMessage
    params: { message: { parts: [{}] } }
    expect: { rule: input.required, error: [Invalid, ContentTypeNotSupported] }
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
requires: [json]
covers: [input.internal-error]
steps:
  - call: SendMessage
    params: { message: { parts: hello } }
    expect: { rule: input.types, error: Invalid }
---
id: input/unknown-role
title: A message with an unknown role is refused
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
requires: [streaming]
covers: [input.error-code, input.internal-error, rest.stream-error]
steps:
  - call: SendStreamingMessage
    params: { message: { parts: [] } }
    expect: { rule: input.required, error: Invalid }
---
id: input/unknown-fields
title: Unknown fields in a message are ignored
requires: [json]
steps:
  - call: SendMessage
    invalid: true
    params:
      laterField: 1
      message: { laterField: { a: 1 } }
      configuration: { laterField: true }
    expect: { rule: input.unknown-fields }
