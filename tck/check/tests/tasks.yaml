cases:
  # Ids
  - { name: a second task with the same id, finds: [task.unique-id 1], calls: [*finish, { <<: *finish, params: { message: *other } }] }
  - { name: a repeated message gets its first reply, calls: [*start, { <<: *get, result: *done }, *start] }
  - name: a paused task is resumed by its context
    calls: [*ask, { <<: *finish, params: { message: { <<: *other, contextId: c } } }]
  - name: each tenant numbers its own tasks
    calls: [{ <<: *finish, params: { tenant: a, message: *hello } }, { <<: *ask, params: { tenant: b, message: *other } }]
  - { name: another context, finds: [task.ids-fixed 1 $.contextId], calls: [*finish, { <<: *get, result: { <<: *done, contextId: d } }] }

  # The terminal state
  - { name: back to work, finds: [task.terminal-final 1], calls: [*finish, { <<: *get, result: *working }] }
  - { name: another end, finds: [task.terminal-final 1], calls: [*finish, { <<: *get, result: *failed }] }
  - { name: a read that overlaps the end, calls: [{ <<: *finish, at: [0, 50] }, { <<: *get, at: [40, 60], result: *working }] }
  - name: a stream that closes long after it showed the end
    finds: [task.terminal-final 1]
    calls: [{ <<: *stream, at: [0, 900], events-at: 10, events: [task: *done] }, { <<: *get, result: *working }]
  - { name: someone else's task, calls: [{ <<: *get, result: *done }, { <<: *get, result: *working }] }

  # Artifacts
  - { name: an artifact is lost, finds: [task.artifacts-kept 1], calls: [{ <<: *send, result: { task: *done-with-output } }, { <<: *get, result: *done }] }
  - { name: a reply leaves one out, finds: [send.blocking-artifacts 1], calls: [*finish, { <<: *get, result: *done-with-output }] }
  - name: chunks are joined in the store
    calls:
      - &chunks
        <<: *stream
        events: [task: *working, *chunk, artifactUpdate: { taskId: t, contextId: c, append: true, artifact: { artifactId: a, parts: [text: two] } }, *now-done]
      - { <<: *get, result: { <<: *done, artifacts: [{ artifactId: a, parts: [text: onetwo] }] } }
  - { name: a chunk is lost, finds: [task.artifact-content 1], calls: [*chunks, { <<: *get, result: *done-with-output }] }
  - name: chunks come in another order
    finds: [stream.order 1]
    calls: [*chunks, { <<: *get, result: { <<: *done, artifacts: [{ artifactId: a, parts: [text: two, text: one] }] } }]
  - name: what was streamed before a pause is lost
    finds: [task.artifacts-kept 1]
    calls: [{ <<: *stream, events: [task: *working, *chunk, *now-paused] }, { <<: *get, result: *done }]

  # History
  - name: the end of the history
    calls:
      - *finish
      - &whole { <<: *get, result: { <<: *done, history: [*hello, *said] } }
      - &short { call: GetTask, params: { id: t, historyLength: 1 }, result: { <<: *done, history: [*said] } }
  - name: its start
    finds: [history.recent 2]
    calls: [*finish, *whole, &start-of { <<: *short, result: { <<: *done, history: [*hello] } }]
  - { name: "its start, before the whole is read", finds: [history.recent 1], calls: [*finish, *start-of, *whole] }
  - name: a read has trimmed the stored history
    finds: [history.kept 3]
    calls: [*finish, *whole, *short, { <<: *get, result: { <<: *done, history: [*said] } }]
  - name: a history that repeats an id
    calls:
      - *ask
      - { <<: *get, result: { <<: *paused, history: [*hello, *said, *hello] } }
      - { call: GetTask, params: { id: t, historyLength: 2 }, result: { <<: *paused, history: [*hello, *said] } }

  # Bindings
  - name: a task differs on another binding
    finds: [binding.equivalent 2 $.metadata]
    calls: [*finish, &here { <<: *get, result: *done }, &there { <<: *get, binding: rest, result: { <<: *done, metadata: { a: 1 } } }, *here]
  - { name: it has changed meanwhile, calls: [*finish, *here, *there, { <<: *there, binding: jsonrpc }] }
  - { name: defaults are written out, calls: [*finish, *here, { <<: *there, result: { <<: *done, history: [], metadata: {} } }, *here] }

  # A task that is denied
  - name: every operation denies a task that is at work
    finds: [task.stored 1]
    calls:
      - &slow { <<: *stream, at: [0, 3000], events: [task: *working, *now-done] }
      - &no-get { <<: *get, aside: true, error: *not-found }
      - *no-get
      - &no-cancel { <<: *no-get, call: CancelTask }
      - *no-cancel
  - { name: it is purged at once behind a slow stream, calls: [{ <<: *slow, at: [0, 1500] }, *no-get, *no-get, *no-cancel, *no-cancel] }
  - { name: only reads deny it, calls: [*slow, *no-get, *no-get] }
  - { name: an outsider is denied, calls: [*slow, *no-get, *no-get, &outsider { <<: *no-cancel, caller: outsider }, *outsider] }
  - { name: a store that lags, calls: [*start, *no-get, *no-get, &found { <<: *get, at: [2000, 2010], result: *working }] }
  - { name: a task that is stored late, finds: [get.timely 1], calls: [*start, *no-get, { <<: *no-get, at: [1000, 1010] }, *found] }
  - name: a task that is denied while its own times show it at work
    finds: [get.timely 1]
    calls:
      - &short { <<: *stream, at: [0, 310], events: [task: *working-at-first, task: *done-later] }
      - *no-get
      - &still-no-get { <<: *no-get, at: [1000, 1010] }
  - name: one that had ended by then
    calls: [{ <<: *short, events: [task: *working-at-first, task: *done-at-once] }, *no-get, *still-no-get]
  - { name: one that cannot have been purged, finds: [get.known 1], calls: [*start, { <<: *get, purpose: known-task, error: *not-found }] }
