# Beyond the specification. Each cites the section that it builds on.
rules:
  - id: production.idempotent
    level: must
    section: "3.3.1"
    statement: A repeated message gets the task that it got before, also when the two overlap or the first reply was lost.
    fix: Record the messageId in the same transaction that makes the task, and look it up first.
    profile: production
    in: { "0.3": { section: "6.4" } }
  - id: production.id-reuse
    level: must
    section: "3.3.1"
    statement: A messageId that comes again with other content is refused.
    fix: Keep a hash of the message beside its id, and raise InvalidParams when it differs.
    profile: production
    in: { "0.3": { section: "6.4" } }
  - id: production.id-scope
    level: must
    section: "13.1"
    statement: One caller's or tenant's messageId never leads to another's task.
    fix: Make the caller and the tenant part of the key under which ids are kept.
    profile: production
    in: { "0.3": { section: "4.6" } }
  - id: production.resume
    level: must
    section: "3.5.2"
    statement: Last-Event-ID resumes a stream with no event lost or repeated.
    fix: Give each event an SSE id, keep the task's events, and replay those after the id.
    profile: production
    versions: ["1.0"]
  - id: production.stable-cursor
    level: must
    section: "3.1.4"
    statement: A page token stays right when tasks are added.
    fix: Page by the last task's time and id, not by an offset.
    profile: production
    versions: ["1.0"]
  - id: production.auth-first
    level: must
    section: "13.1"
    statement: Credentials are checked before the body is parsed.
    fix: Put authentication in front of the body parser.
    profile: production
    in: { "0.3": { section: "4.4" } }
  - id: production.body-limit
    level: must
    section: "13.4"
    statement: A body of 40 MiB is refused.
    fix: Set a limit on the size of request bodies.
    profile: production
    in: { "0.3": { section: "10.2" } }
  - id: production.private-webhook
    level: must
    section: "13.2"
    statement: A webhook on a loopback or private address is refused.
    fix: Resolve the webhook's host, and refuse private ranges, for inline configs too.
    profile: production
    in: { "0.3": { section: "10.2" } }
