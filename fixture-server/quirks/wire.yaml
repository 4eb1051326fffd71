# Legal ways to write the same answers.
- name: sse-crlf
  description: Lines of an event stream end in CRLF, and each event is split across writes.
  edits:
    - { on: frame, sse: { newline: "\r\n", split: true } }

- name: no-timestamps
  description: A status has no timestamp.
  edits:
    - { on: [reply, event, webhook], remove: $.body..status.timestamp }
