id: send/artifact-text
title: An artifact with text is well-formed and is stored
versions: ["0.3", "1.0"]
covers: [schema.oneof, schema.type, task.artifacts-kept]
steps:
  - given: artifact-text
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
---
id: send/artifact-data
title: An artifact with data is well-formed and is stored
versions: ["0.3", "1.0"]
covers: [schema.oneof, schema.type, task.artifacts-kept]
steps:
  - given: artifact-data
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
---
id: send/artifact-file
title: An artifact with a file's bytes is well-formed and is stored
versions: ["0.3", "1.0"]
covers: [schema.oneof, schema.type, task.artifacts-kept]
steps:
  - given: artifact-file
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
---
id: send/artifact-file-url
title: An artifact with a file's URL is well-formed and is stored
versions: ["0.3", "1.0"]
covers: [schema.oneof, schema.type, task.artifacts-kept]
steps:
  - given: artifact-file-url
  - call: GetTask
    params: { id: "${task.id}" }
    expect: { rule: get.known }
