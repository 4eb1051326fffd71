# Ordinary agents, which follow no test convention and treat every message alike.
- name: echo-only
  description: An ordinary agent that follows no test convention. It works for 300 ms, then echoes.
  setup:
    rules:
      - steps: [state: working, wait: 300ms, artifact: { name: echo, echo: true }, state: completed]

- name: messages-only
  description: Every message is answered with a Message, and there are no tasks.
  setup:
    rules: [reply: "You said: {{ text }}"]

- name: instant-tasks
  description: Every task completes at once, with no working state, artifact or message.
  setup:
    rules: [steps: [state: completed]]

- name: slow-tasks
  description: Every task stays submitted for a second, and then works for another.
  setup:
    rules:
      - steps: [wait: 1s, state: working, wait: 1s, artifact: { content: Done }, state: completed]

- name: always-fails
  description: Every task fails.
  setup:
    rules: [steps: [state: working, wait: 50ms, { state: failed, say: The model is out of reach. }]]

- name: always-rejects
  description: Every task is rejected.
  setup:
    rules: [steps: [{ state: rejected, say: That is not something I do. }]]

- name: always-asks
  description: Every task delivers a draft and waits for input, turn after turn.
  setup:
    rules:
      - steps: &ask
          - state: working
          - artifact: { name: draft, content: "Draft {{ turn }}" }
          - { state: input-required, say: "Anything else?" }
      - { when: { followUp: true }, steps: *ask }

- name: always-needs-authorization
  description: Every task waits for authorization, and completes on the next message.
  setup:
    rules:
      - steps: [{ state: auth-required, say: Sign in first. }, state: working, state: completed]

- name: authorized-out-of-band
  description: Every task waits for authorization, and goes on by itself after 200 ms.
  setup:
    rules:
      - steps: [{ state: auth-required, say: Approve this on your phone. }, wait: 200ms, state: working, state: completed]

- name: chatty-progress
  description: Every task reports its progress in many status messages, between the chunks of two artifacts.
  setup:
    rules:
      - steps:
          - { state: working, say: Reading }
          - artifact: { name: one, content: "First ", more: true }
          - { state: working, say: Thinking }
          - artifact: { name: two, content: "Second ", more: true }
          - wait: 200ms
          - { state: working, say: Thinking }
          - artifact: { name: one, content: half, append: true }
          - { state: working, say: Writing }
          - artifact: { name: two, content: half of it, append: true, chunks: words, every: 20ms }
          - { state: completed, say: Done }

- name: replaced-artifact
  description: Every task streams a draft in chunks, and then replaces it under the same id.
  setup:
    rules:
      - steps:
          - state: working
          - artifact: { name: answer, content: A first draft, chunks: words }
          - wait: 200ms
          - artifact: { name: answer, content: The final answer }
          - state: completed

- name: line-separators
  description: Every artifact holds a raw U+2028, U+2029 and U+0085, which end no line in SSE.
  setup:
    rules:
      - steps: [state: working, artifact: { content: "one\u2028two\u2029three\u0085four 🙂" }, state: completed]

- name: huge-events
  description: Each artifact update carries a megabyte of metadata, on one line.
  edits:
    - on: event
      if: "@.body.artifactUpdate && @.index <= 3"
      set: { $.body.artifactUpdate.metadata: { padding: "{{ 'x' * 1000000 }}" } }

- name: text-only
  description: The agent takes text and no other kind of part.
  setup: { card: { defaultInputModes: [text/plain] } }

- name: data-only
  description: The agent takes JSON and no text.
  setup: { card: { defaultInputModes: [application/json] } }

- name: any-media-type
  description: A part is taken whatever its media type.
  edits:
    - { on: error, error: ContentTypeNotSupported, remove: "$.params.message.parts[*].mediaType", retry: true }

- name: unpredictable
  description: Like a model, the agent answers, completes, fails or asks, and the message does not tell which.
  # A task that happens to fail after its client has left looks as if it failed for that.
  rules: [stream.disconnect-harmless]
  setup:
    rules:
      - { when: { startsWith: mood 0 }, reply: Just a word. }
      - { when: { startsWith: mood 1 }, steps: [state: working, wait: 100ms, { state: failed, say: No luck. }] }
      - { when: { startsWith: mood 2 }, steps: [{ state: input-required, say: "Which one?" }, state: completed] }
      - { when: { startsWith: mood 3 }, steps: [state: completed] }
      - steps: [state: working, wait: 400ms, artifact: { content: Here it is. }, state: completed]
  edits:
    - { on: request, replace: { "$.params.message.parts[0].text": "mood {{ visit % 7 }} {{ value }}" } }
