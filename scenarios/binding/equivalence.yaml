id: binding/same-task
title: A task reads the same on another binding
requires: [other-binding]
steps:
  - given: task
  - { call: GetTask, params: &task { id: "${task.id}" }, skip-on: AnyError }
  - { call: GetTask, params: *task, on-other-binding: true, expect: { rule: binding.equivalent } }
  - { call: GetTask, params: *task }
---
id: binding/same-rich-task
title: Every field of a message survives on each binding
requires: [other-binding]
covers: [part.metadata, send.valid-options]
steps:
  - given: task
    share: options
    as: rich
    params: &rich
      message:
        parts:
          - "${prompt}"
          - text: "ünïcödé ✓"
            filename: note.txt
            mediaType: text/plain
            metadata: { tckMark: { none: null, zero: 0, list: [1.5, "", false] } }
        metadata: { tckMark: { none: null } }
        extensions: ["urn:a2a-tck:unknown-extension:v1"]
  - { call: GetTask, params: &task { id: "${rich.id}" }, skip-on: AnyError }
  - { call: GetTask, params: *task, on-other-binding: true, expect: { rule: binding.equivalent } }
  - { call: GetTask, params: *task }
  # What one binding loses on the way in shows beside the same message sent on the other.
  - given: task
    share: options
    as: twin
    on-other-binding: true
    params: *rich
  - { call: GetTask, params: { id: "${twin.id}" }, skip-on: AnyError, as: there }
  - { call: GetTask, params: *task, skip-on: AnyError, as: here }
  - assume: { path: "$['here','there'].history[0].parts[1]", count: 2 }
    otherwise: the agent keeps no history of the message
  - expect:
      rule: binding.equivalent
      means: the same field whichever binding the message came on
      that:
        - { path: "$['here','there'].history[0].role", alike: 2 }
        - { path: "$['here','there'].history[0].parts[1].text", alike: 2 }
        - { path: "$['here','there'].history[0].parts[1].filename", alike: 2 }
        - { path: "$['here','there'].history[0].parts[1].mediaType", alike: 2 }
        - { path: "$['here','there'].history[0].parts[1].metadata.tckMark", alike: 2 }
        - { path: "$['here','there'].history[0].metadata.tckMark", alike: 2 }
        - { path: "$['here','there'].history[0].extensions[0]", alike: 2 }
---
id: binding/cancel-elsewhere
title: A task that was made on one binding is canceled on another
requires: [other-binding]
covers: [task.terminal-final]
steps:
  - given: cancelable
  - call: CancelTask
    params: { id: "${task.id}" }
    on-other-binding: true
    while: task
    skip-on: TaskNotCancelable
    as: canceled
    expect: { rule: binding.equivalent, except: TaskNotFound }
  - { call: GetTask, params: { id: "${task.id}" } }
  - assume: { path: $.canceled.status.state, matches: CANCELED|SUBMITTED|WORKING|REQUIRED }
    otherwise: the task finished before the cancel reached it
---
id: binding/same-file
title: An artifact with a file's bytes reads the same on another binding
requires: [other-binding]
steps:
  - given: artifact-file
  - { call: GetTask, params: &task { id: "${task.id}" }, skip-on: AnyError }
  - { call: GetTask, params: *task, on-other-binding: true, expect: { rule: binding.equivalent } }
  - { call: GetTask, params: *task }
---
id: binding/same-file-url
title: An artifact with a file's URL reads the same on another binding
requires: [other-binding]
steps:
  - given: artifact-file-url
  - { call: GetTask, params: &task { id: "${task.id}" }, skip-on: AnyError }
  - { call: GetTask, params: *task, on-other-binding: true, expect: { rule: binding.equivalent } }
  - { call: GetTask, params: *task }
---
id: binding/same-data
title: An artifact with data reads the same on another binding
requires: [other-binding]
steps:
  - given: artifact-data
  - { call: GetTask, params: &task { id: "${task.id}" }, skip-on: AnyError }
  - { call: GetTask, params: *task, on-other-binding: true, expect: { rule: binding.equivalent } }
  - { call: GetTask, params: *task }
---
id: binding/same-question
title: A task with a status message reads the same on another binding
requires: [other-binding]
steps:
  - given: input-required
  - { call: GetTask, params: &task { id: "${task.id}" }, skip-on: AnyError }
  - { call: GetTask, params: *task, on-other-binding: true, expect: { rule: binding.equivalent } }
  - { call: GetTask, params: *task }
---
id: binding/same-file-and-data-sent
title: A message's bytes and data survive on each binding
requires: [other-binding]
steps:
  - given: task
    share: parts
    as: mixed
    params: &mixed
      message:
        parts:
          - "${prompt}"
          - { raw: "w6k/Pz8+Pj4=", mediaType: text/plain }
          - { data: { some_count: 3, none: null, list: [1.5, "2"] }, mediaType: application/json }
  - { call: GetTask, params: &task { id: "${mixed.id}" }, skip-on: AnyError }
  - { call: GetTask, params: *task, on-other-binding: true, expect: { rule: binding.equivalent } }
  - { call: GetTask, params: *task }
  - { given: task, share: parts, as: twin, on-other-binding: true, params: *mixed }
  - { call: GetTask, params: { id: "${twin.id}" }, skip-on: AnyError, as: there }
  - { call: GetTask, params: *task, skip-on: AnyError, as: here }
  - assume: { path: "$['here','there'].history[0].parts[2]", count: 2 }
    otherwise: the agent keeps no history of the message
  - expect:
      rule: binding.equivalent
      means: the same content whichever binding the message came on
      that:
        - { path: "$['here','there'].history[0].parts[1].raw", alike: 2 }
        - { path: "$['here','there'].history[0].parts[2].data", alike: 2 }
