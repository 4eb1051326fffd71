id: extension/required-and-missing
title: A message that lacks a required extension is refused
requires: [required-extension]
steps:
  - call: SendMessage
    invalid: true
    headers: { A2A-Extensions: null }
    expect: &refused { rule: extension.required, error: ExtensionSupportRequired }
  - call: SendMessage
    invalid: true
    headers: { A2A-Extensions: "${card.capabilities.extensions[?@.required == true].uri}.999" }
    expect: *refused
---
id: extension/required-on-streams
title: A streaming message that lacks a required extension is refused
requires: [required-extension, streaming]
steps:
  - call: SendStreamingMessage
    invalid: true
    headers: { A2A-Extensions: null }
    expect: { rule: extension.required, error: ExtensionSupportRequired }
---
id: extension/each-required
title: A message that declares only some of the required extensions is refused
requires: [required-extension]
steps:
  - call: SendMessage
    vary: extensions
    expect: { rule: extension.required, error: ExtensionSupportRequired }
---
id: extension/space-after-comma
title: A required extension is found after a comma and a space
requires: [required-extension]
covers: [extension.declared]
steps:
  - call: SendMessage
    share: working-task
    headers: { A2A-Extensions: "urn:a2a-tck:unknown-extension:v1, ${card.capabilities.extensions[?@.required == true].uri}" }
---
id: extension/required-and-declared
title: A required extension is found in a list of several
requires: [required-extension]
covers: [extension.declared]
steps:
  - call: SendMessage
    share: options
    headers: { A2A-Extensions: "urn:a2a-tck:unknown-extension:v1" }
---
id: extension/optional
title: A client may opt into an optional extension
requires: [optional-extension]
steps:
  - call: SendMessage
    share: options
    headers: { A2A-Extensions: "${card.capabilities.extensions[?@.required != true].uri}" }
    params: { message: { extensions: ["${card.capabilities.extensions[?@.required != true].uri}"] } }
    # The extension may want data that the kit cannot know of.
    skip-on: InvalidParams
    expect: { rule: send.accepted }
---
id: extension/unknown
title: An unknown extension is ignored
steps:
  - call: SendMessage
    share: options
    headers: { A2A-Extensions: "urn:a2a-tck:unknown-extension:v1" }
    expect: { rule: extension.unknown }
