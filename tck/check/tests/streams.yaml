cases:
  - { name: a task to its end, calls: [{ <<: *stream, events: [task: *working, *chunk, *now-done] }] }
  - { name: one message, calls: [{ <<: *stream, events: [message: *said] }] }
  - { name: a closing snapshot, calls: [{ <<: *stream, events: [task: *working, *now-done, task: *done] }] }
  - { name: a close at a pause, calls: [{ <<: *stream, events: [task: *working, *now-paused] }] }
  - { name: an update first, finds: [stream.first-event 0], calls: [{ <<: *stream, events: [*now-done] }] }
  - { name: no event, finds: [subscribe.first-event 0], calls: [{ <<: *subscribe, events: [] }] }
  - { name: two messages, finds: [stream.single-message 0], calls: [{ <<: *stream, events: [message: *said, message: *said] }] }
  - { name: output after the end, finds: [stream.after-terminal 0], calls: [{ <<: *stream, events: [task: *working, *now-done, *chunk] }] }
  - { name: a close at work, finds: [stream.stays-open 0], calls: [{ <<: *stream, events: [task: *working] }] }
  - { name: the kit hangs up at work, calls: [{ <<: *stream, end: dropped, events: [task: *working] }] }
  - { name: no close at the end, finds: [stream.closes 0], calls: [{ <<: *stream, end: abandoned, events: [task: *done] }] }
  - name: an append to nothing
    finds: [stream.append 0]
    calls: [{ <<: *stream, events: &appends [task: *working, artifactUpdate: { taskId: t, contextId: c, artifact: *output, append: true }, *now-done] }]
  - { name: a subscriber may have missed the first chunk, calls: [{ <<: *subscribe, events: *appends }] }

  # Several streams of a task
  - name: the same events
    calls: [*start, &first { <<: *subscribe, at: [100, 900], events-at: 200, events: [task: *working, *chunk, *now-done] }, { <<: *first, events-at: 300 }]
  - name: other events
    finds: [stream.same-events 2]
    calls:
      - *start
      - *first
      - <<: *first
        events-at: 300
        events: [task: *working, artifactUpdate: { taskId: t, contextId: c, artifact: { artifactId: a, parts: [text: two] } }, *now-done]
  - name: one stream closes in place of the other's last event
    finds: [stream.stays-open 2, stream.same-events 2]
    calls: [*start, { <<: *first, events-at: 890 }, &cut-short { <<: *first, events: [task: *working] }]
  - name: one stream closes long before that event
    finds: [stream.stays-open 2]
    calls: [*start, { <<: *first, events-at: 890 }, { <<: *cut-short, at: [100, 400] }]
  - name: two streams close when a third is hung up
    finds: [stream.stays-open 2, stream.stays-open 3, stream.independent 3]
    calls: [*start, &leaves { <<: *cut-short, at: [100, 890], end: dropped }, *cut-short, *cut-short]
  - name: only one does
    finds: [stream.stays-open 2]
    calls: [*start, *leaves, *cut-short]

  # Calls that take too long
  - name: a stream falls silent
    finds: [stream.delivers 0]
    calls:
      - { <<: *stream, at: [0, 9000], events-at: 10, end: abandoned, events: [task: *working] }
      - &look { <<: *get, aside: true, at: [1000, 1010], result: *done }
  - name: a slow task
    calls: [{ <<: *stream, at: [0, 9000], events-at: 10, end: abandoned, events: [task: *working] }, { <<: *look, result: *working }]
  - name: a send hangs after its task has finished
    finds: [send.returns 1]
    calls: [*ask, { call: SendMessage, params: { message: *answer }, at: [100, 9000], end: abandoned }, *look]
  - name: a send hangs while the store shows the pause that it ends
    calls: [*ask, { call: SendMessage, params: { message: *answer }, at: [100, 9000], end: abandoned }, { <<: *look, result: *paused }]
  - name: a send with no reply is found by its message
    watched: true
    finds: [send.returns 0]
    calls:
      - { <<: *send, at: [0, 20000], end: dropped }
      - { call: ListTasks, at: [1000, 1010], result: { <<: *page, tasks: [{ <<: *done, history: [*hello] }] } }
  - name: returnImmediately is ignored
    finds: [send.non-blocking 0]
    calls:
      - { <<: *start, at: [0, 2000], result: { task: *done } }
      - &busy { <<: *look, result: *working }
      - &still-busy { <<: *busy, at: [1500, 1510] }
  - name: events are held back
    finds: [stream.real-time 0]
    calls: [{ <<: *stream, at: [0, 2000], events: [task: *working, *now-done] }, *busy, *still-busy]
  - name: the agent's own times show that a send waited for short work
    finds: [send.non-blocking 0]
    calls:
      - { <<: *start, at: [0, 310], result: { task: *done-later } }
      - &busy-once { <<: *look, at: [200, 205], result: *working-at-first }
  - name: they show that only the reply was slow
    calls: [{ <<: *start, at: [0, 310], result: { task: *done-at-once } }, *busy-once]
  - name: they show that events were held back during short work
    finds: [stream.real-time 0]
    calls: [{ <<: *stream, at: [0, 310], events: [task: *working-at-first, task: *done-later] }, *busy-once]

  # Calls that end too soon
  - name: a stream breaks, and its task completes
    finds: [stream.ends-cleanly 0]
    calls: [&broken { <<: *stream, events: [task: *working, error: *internal] }, { <<: *get, result: *done }]
  - { name: a stream breaks with its task, calls: [*broken, { <<: *get, result: *failed }] }
  - name: an answer gets the old pause
    finds: [send.blocking 1]
    calls: &old-pause [*ask, &again { call: SendMessage, params: { message: *answer }, result: { task: *paused } }, { <<: *get, result: *done }]
  - { name: someone else may have answered, watched: true, calls: *old-pause }
  - { name: a second answer ends the task, calls: [*ask, *again, { <<: *again, result: { task: *done } }, { <<: *get, result: *done }] }
