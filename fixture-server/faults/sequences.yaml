# Faults that no single call shows: a task has to have a certain past.
- name: cancel-lost-after-turn
  description: A task that is canceled after a further turn reads as waiting for input again.
  rules: [task.terminal-final]
  edits:
    - on: reply
      operation: GetTask
      if: "@.body.status.state == 'TASK_STATE_CANCELED' && count(@.body.history[?@.parts[0].text == 'tck-multi-turn']) > 1"
      set: { $.body.status.state: TASK_STATE_INPUT_REQUIRED }

- name: late-subscriber-gets-other-context
  description: Whoever subscribes to a task after a further turn sees it in another context.
  rules: [task.ids-fixed]
  versions: ["1.0"]
  edits:
    - on: event
      operation: SubscribeToTask
      if: "count(@.first.task.history[?@.role == 'ROLE_USER']) > 1"
      replace: { $.body..contextId: another-context }

- name: answered-task-not-listed
  description: A task that an answer finished drops out of its context's list.
  rules: [list.own]
  edits:
    - on: reply
      operation: ListTasks
      if: "@.params.contextId && @.body.totalSize == 1 && @.body.tasks[0].history[?@.parts[0].text == 'done'] && @.body.tasks[0].history[?@.parts[0].text == 'tck-multi-turn']"
      set: { $.body.tasks: [], $.body.totalSize: 0 }

- name: second-late-cancel-succeeds
  description: A finished task refuses one cancel, and takes the next.
  rules: [cancel.terminal]
  edits:
    - { on: error, error: TaskNotCancelable, if: "@.visit == 2", set: { $.operation: GetTask }, retry: true }

- name: emoji-breaks-later-reads
  description: A message with a character beyond U+FFFF is taken, and its task cannot be read back.
  rules: [get.known]
  edits:
    - on: reply
      operation: GetTask
      if: "@.body.history[*].parts[?search(@.text, '[\U00010000-\U0010FFFF]')]"
      fail: { error: Internal, message: the stored task cannot be decoded }
