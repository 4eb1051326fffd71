# yaml-language-server: $schema=../fixture-server/script.schema.json
# Three agents in one process, for testing an orchestrator. Each has its own path, card,
# credentials and tasks.
#   a2a-tck serve --script examples/team.yaml
formatVersion: 1
path: /research
card:
  name: Researcher
  description: Finds sources on a topic.
  skills:
    - { id: search, name: Search, description: Returns links to sources., tags: [research] }
rules:
  - steps:
      - { state: working, say: Searching }
      - wait: 500ms
      - artifact:
          name: sources
          content:
            - data: { topic: "{{ text }}", hits: 1 }
            - { url: "https://example.com/paper.txt", filename: paper.txt, mediaType: text/plain }
      - state: completed
---
formatVersion: 1
path: /writer
bindings: [rest]
card:
  name: Writer
  description: Summarizes a text, or drafts one and revises it once.
  securitySchemes:
    key: { apiKeySecurityScheme: { location: header, name: X-API-Key } }
  securityRequirements: [schemes: { key: {} }]
  skills:
    - { id: draft, name: Draft, description: Writes a draft., tags: [writing] }
callers:
  - { name: orchestrator, apiKey: example-writer-key }
rules:
  - when: { startsWith: summarize }
    steps:
      - state: working
      - wait: 500ms
      - artifact: { name: summary, content: "In short: {{ text | length }} characters." }
      - state: completed
  - steps:
      - artifact: { name: draft, content: "A first draft about {{ text }}." }
      - { state: input-required, say: What should I change? }
      # The same name, without `append`, replaces the artifact.
      - artifact: { name: draft, content: "A draft about {{ answers[0] }}, now {{ text }}." }
      - state: completed
---
formatVersion: 1
path: /translator
bindings: [jsonrpc, grpc]
card:
  name: Translator
  description: Translates at once, with no task.
  capabilities: { streaming: false, pushNotifications: false }
  skills:
    - { id: translate, name: Translate, description: Translates into French., tags: [language] }
rules:
  - when: { text: good morning }
    reply: Bonjour
  - reply: "[fr] {{ text }}"
