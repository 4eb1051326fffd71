formatVersion: 1
card: { name: Front desk }
rules:
  - when: { startsWith: book }
    steps: [{ state: input-required }]
  - steps:
      - state: working
      - artifact: { name: answer, content: "go away" }
      - state: completed
