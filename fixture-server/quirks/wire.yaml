# Legal ways to write the same answers.
- name: sse-crlf
  description: Lines of an event stream end in CRLF, and each event is split across writes.
  edits:
    - { on: frame, sse: { newline: "\r\n", split: true } }

- name: no-timestamps
  description: A status has no timestamp.
  edits:
    - { on: [reply, event, webhook], remove: $.body..status.timestamp }

- name: sse-comments
  description: Each event has a comment and the event, id and retry fields, and the first a byte-order mark.
  edits:
    - { on: frame, sse: { lines: [": keep-alive", "event: message", "id: {{ index }}", "retry: 1000"] } }
    - { on: frame, if: "@.index == 1", sse: { start: "\uFEFF" } }

- name: errors-as-events
  description: On JSON-RPC, the error of a streaming call is the one event of a stream.
  edits:
    - { on: error, binding: jsonrpc, asEvent: true }

- name: custom-binding-first
  description: The card lists a binding of its own before the standard ones.
  edits:
    - on: card
      replace:
        $.body.supportedInterfaces: >-
          {{ [{'url': 'ws://127.0.0.1:1/a2a', 'protocolBinding': 'urn:a2a-tck:binding:v1',
          'protocolVersion': '1.0'}] + value }}
