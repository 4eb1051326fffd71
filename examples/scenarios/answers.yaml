# yaml-language-server: $schema=../../schemas/json/scenario.schema.json
formatVersion: 1
rules:
  - id: team.named-artifacts
    level: should
    statement: Every artifact has a name, which our UI shows as its heading.
    fix: Pass a name when adding the artifact.
  - id: team.completes
    level: must
    statement: An ordinary request completes with an artifact.
---
id: team/ordinary-request
title: An ordinary request completes with a named artifact
steps:
  - call: SendMessage
    params:
      message:
        parts: [{ text: What are your opening hours? }]
    as: reply
    expect:
      - rule: team.completes
        that:
          - { path: $.task.status.state, equals: TASK_STATE_COMPLETED }
          - { path: "$.task.artifacts[*]", at-least: 1 }
      - rule: team.named-artifacts
        means: no artifact without a name
        that: { path: "$.task.artifacts[?!@.name].artifactId", exists: false }
  # The invariants compare this read with the reply, so it needs no assertion of its own.
  - call: GetTask
    params: { id: "${reply.task.id}" }
