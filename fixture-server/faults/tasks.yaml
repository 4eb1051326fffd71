- name: cancel-finished-task-succeeds
  description: Canceling a finished task answers with the task, and no error.
  rules: [cancel.terminal]
  edits:
    - { on: error, error: TaskNotCancelable, set: { $.operation: GetTask }, retry: true }
