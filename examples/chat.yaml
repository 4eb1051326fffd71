# yaml-language-server: $schema=../fixture-server/script.schema.json
# A chat model that streams its answer word by word, as appended chunks of one artifact.
#   a2a-tck serve --script examples/chat.yaml
formatVersion: 1

card:
  name: Chat
  description: Answers questions, one token at a time.
  capabilities: { streaming: true, pushNotifications: false }
  defaultInputModes: [text/plain]
  defaultOutputModes: [text/plain]
  skills:
    - id: chat
      name: Chat
      description: Talks about anything.
      tags: [chat]
      examples: [Tell me a story]

rules:
  - name: story
    when: { contains: story }
    steps:
      - state: working
      - artifact:
          name: answer
          content: >-
            Once there was a client that waited for every chunk, joined them in order, and stopped
            only when the task had ended. It lived happily ever after.
          chunks: words
          every: 40ms
      - state: completed

  - name: overloaded
    when: { contains: meaning of life }
    steps:
      - state: working
      - artifact: { name: answer, content: "The answer is ", more: true }
      - { state: failed, say: The model ran out of tokens. }

  - name: anything
    steps:
      - state: working
      - artifact:
          name: answer
          content: You asked "{{ text | trim }}". That is a good question.
          chunks: words
          every: 10ms
      - state: completed
