# The situations that a scenario can ask for. docs/behaviours.md explains the keys.
- name: default
  description: any answer
  text: tck-artifact-text
- name: task
  description: a task
  text: tck-artifact-text
  like: completed
  gives: task
- name: finished
  description: a task in any terminal state
  text: tck-artifact-text
  like: completed
  gives: finished-task
- name: completed
  description: a completed task
  text: tck-complete-task
  shows: $[?@.task.status.state == 'TASK_STATE_COMPLETED']
- name: failed
  description: a failed task
  text: tck-task-failure
  shows: $[?@.task.status.state == 'TASK_STATE_FAILED']
- name: rejected
  description: a rejected task
  text: tck-reject-task
  shows: $[?@.task.status.state == 'TASK_STATE_REJECTED']
- name: input-required
  description: a task that waits for input
  text: tck-multi-turn
  id: tck-input-required
  shows: $[?@.task.status.state == 'TASK_STATE_INPUT_REQUIRED']
- name: auth-required
  description: a task that waits for authorization
  text: tck-auth-required
  shows: $[?@.task.status.state == 'TASK_STATE_AUTH_REQUIRED']
- name: answer
  description: the end of a task that waits for input
  text: done
  id: tck-complete-task
  follows: input-required
- name: authorization
  description: the end of a task that waits for authorization
  text: done
  id: tck-complete-task
  follows: auth-required
- name: another-turn
  description: one more question from a task that waits for input
  text: tck-multi-turn
  id: tck-input-required
  shows: $[?@.task.status.state == 'TASK_STATE_INPUT_REQUIRED']
- name: working
  description: a task that works for a while
  text: tck-long-running
  slow-id: test-resubscribe-message-id
  pace: slow
  gives: active-task
- name: cancelable
  description: a task that works until it is canceled
  text: tck-cancel
  slow-id: test-resubscribe-message-id
  like: working
  pace: held
  gives: active-task
- name: message
  description: a message and no task
  text: tck-message-response
  gives: message
- name: streamed
  description: a task with progress to stream
  text: tck-stream-basic
  id: tck-stream-001
  like: completed
  gives: task
- name: chunked
  description: an artifact in several chunks
  text: tck-stream-chunked
  shows: $[?count(@.events[*].artifactUpdate) > 1 || @.events[*].artifactUpdate.append || @.task.artifacts[*].parts[1]]
- name: artifact-text
  description: a text artifact
  text: tck-artifact-text
  shows: $[*].task.artifacts[*].parts[*].text
- name: artifact-data
  description: a data artifact
  text: tck-artifact-data
  shows: $[*].task.artifacts[*].parts[*].data
- name: artifact-file
  description: an artifact with a file's bytes
  text: tck-artifact-file
  shows: $[*].task.artifacts[*].parts[*].raw
- name: artifact-file-url
  description: an artifact with a file's URL
  text: tck-artifact-file-url
  shows: $[*].task.artifacts[*].parts[*].url
