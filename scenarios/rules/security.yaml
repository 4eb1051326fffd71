# Authentication, and keeping callers apart.
rules:
  - id: auth.required
    level: must
    section: "7.4"
    statement: When the card requires credentials, every request without them is refused.
    fix: Authenticate in front of all operations, on every binding.
    in: { "0.3": { section: "4.4" } }
  - id: auth.verified
    level: must
    section: "3.3.2"
    statement: Credentials that nobody issued are refused.
    fix: Verify the credential, not only its presence.
    in: { "0.3": { section: "4.4" } }
  - id: auth.alternatives
    level: should
    section: "7.4"
    statement: Each of the card's security requirements is enough by itself.
    fix: Check that both credentials that you gave are valid. Then accept either, or name the schemes that are needed together in one requirement.
    in: { "0.3": { section: "5.5" } }
  - id: auth.status
    level: should
    section: "7.4"
    statement: Refused credentials get the binding's own status for that.
    fix: Answer with HTTP 401 or UNAUTHENTICATED.
    in:
      "0.3":
        section: "4.4"
        fix: Answer with HTTP 401 or 403.
  - id: auth.challenge
    level: should
    section: "3.3.2"
    statement: A refusal for missing credentials says which scheme to use.
    fix: Send a WWW-Authenticate header.
    in: { "0.3": { section: "4.4" } }
  - id: auth.permission
    level: must
    section: "3.3.2"
    statement: A known caller who lacks a permission gets an authorization error.
    fix: Check the caller's scopes or roles, not only that its credentials are valid.
    in: { "0.3": { section: "4.6", level: should } }
  - id: auth.permission-status
    level: should
    section: "7.4"
    statement: A missing permission gets the binding's own status for that.
    fix: Answer with HTTP 403 or PERMISSION_DENIED. After a 401, also check that the forbidden caller's credentials are valid.
    versions: ["1.0"]
  - id: isolation.access
    level: must
    section: "13.1"
    statement: A caller cannot read, continue, cancel, follow or configure another's task.
    fix: Store the owner with each task, and check it in every operation that takes a task id.
    in: { "0.3": { section: "4.6", level: should } }
  - id: isolation.list
    level: must
    section: "13.1"
    statement: A caller's list has none of another's tasks.
    fix: Scope ListTasks to the caller, whatever its filters.
    versions: ["1.0"]
  - id: isolation.existence
    level: must
    section: "3.3.2"
    statement: An error does not tell that another's task exists.
    fix: Check the owner before the task's state.
    versions: ["1.0"]
  - id: isolation.not-found
    level: should
    section: "3.3.2"
    statement: Another's task is answered like one that does not exist.
    fix: Raise TaskNotFound instead of a permission error.
    versions: ["1.0"]
