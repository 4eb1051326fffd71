id: send/unsupported-media-type
title: A part of an unknown media type is taken, or refused by name
versions: ["0.3", "1.0"]
covers: [error.status-1-0-0]
steps:
  - call: SendMessage
    share: parts
    params:
      message:
        parts: ["${prompt}", { raw: gP/+AA==, mediaType: application/x-a2a-tck-unsupported }]
    expect:
      - { rule: send.media-type, error: [ContentTypeNotSupported, InvalidParams], or-result: true }
      - { rule: send.media-type-error, error: ContentTypeNotSupported, or-result: true }
---
id: send/file-parts
title: Files as bytes and as a URL are taken or refused
versions: ["0.3", "1.0"]
covers: [schema.type, part.metadata]
steps:
  - call: SendMessage
    share: parts
    params:
      message:
        parts:
          - "${prompt}"
          # The bytes need both characters in which the base64 alphabets differ.
          - { raw: "b2s/Pz8+Pj4=", filename: note.txt, mediaType: text/plain, metadata: { tckMark: 1 } }
          # A data URL gives the agent nothing to fetch.
          - { url: "data:text/plain;base64,b2s=", filename: link.txt, mediaType: text/plain }
    as: sent
    expect: { rule: send.part-kinds, error: ClientError, or-result: true }
  - { call: GetTask, params: { id: "${sent.task.id}" } }
---
id: send/data-parts
title: Data of any JSON type is taken or refused
versions: ["0.3", "1.0"]
covers: [schema.oneof]
steps:
  - call: SendMessage
    versions: ["1.0"]
    share: parts
    params:
      message:
        parts:
          - "${prompt}"
          - { data: { text: ok, count: 3, none: null }, mediaType: application/json }
          - { data: [1, two] }
          - { data: null }
    expect: &taken { rule: send.part-kinds, error: ClientError, or-result: true }
  # In 0.3, data is an object.
  - call: SendMessage
    versions: ["0.3"]
    share: parts
    params: { message: { parts: ["${prompt}", { data: { text: ok, count: 3, none: null } }] } }
    expect: *taken
---
id: send/empty-text
title: An empty text is taken or refused
versions: ["0.3", "1.0"]
covers: [schema.oneof]
steps:
  - call: SendMessage
    share: parts
    params: { message: { parts: ["${prompt}", { text: "" }] } }
    expect: { rule: send.part-kinds, error: ClientError, or-result: true }
---
id: send/url-safe-bytes
title: Bytes in URL-safe base64 are kept as they were, or refused
requires: [json]
covers: [history.content]
steps:
  - call: SendMessage
    share: parts
    params: { message: { parts: ["${prompt}", { raw: "b2s_Pz8-Pj4", filename: other.txt, mediaType: text/plain }] } }
    as: sent
    expect: { rule: send.part-kinds, error: ClientError, or-result: true }
  - { call: GetTask, params: { id: "${sent.task.id}" } }
