# The agent that is served when there is no script. Its rules are in behaviours.yaml.
card:
  name: a2a-tck fixture
  description: A deterministic agent for tests. It echoes what it is sent.
  defaultInputModes: &modes
    [text/plain, application/json, application/octet-stream, application/pdf, image/png]
  defaultOutputModes: *modes
  capabilities:
    extensions:
      - uri: urn:a2a-tck:extension:optional:v1
        description: Changes nothing. Replies name it in A2A-Extensions when the request does.
  skills:
    - id: echo
      name: Echo
      description: Returns the parts of a message in an artifact.
      tags: [echo, testing]
      examples: [hello]
extendedCard:
  description: The extended card of a deterministic agent for tests. It echoes what it is sent.
