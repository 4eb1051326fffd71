id: extended-card/not-offered
title: An agent that offers no extended card says so
versions: ["0.3", "1.0"]
unless: [extended-card]
steps:
  - call: GetExtendedAgentCard
    skip-on: Denied
    expect:
      - { rule: extended-card.not-offered, error: UnsupportedOperation, versions: ["1.0"] }
      - { rule: extended-card.not-offered, error: AnyError, versions: ["0.3"] }
---
id: extended-card/without-credentials
title: The extended card is there, and is kept from strangers
versions: ["0.3", "1.0"]
requires: [extended-card]
unless: [client-certificate]
steps:
  - call: GetExtendedAgentCard
    caller: anonymous
    expect:
      - { rule: extended-card.protected, error: AnyError }
      - { rule: extended-card.offered, except: UnsupportedOperation }
  - call: GetExtendedAgentCard
    caller: wrong
    expect: { rule: extended-card.protected, error: AnyError }
---
id: extended-card/content
title: The extended card is a valid card
versions: ["0.3", "1.0"]
requires: [extended-card, credentials]
covers: [schema.required, extended-card.signature]
steps:
  - call: GetExtendedAgentCard
    skip-on: Denied
    as: extended
    expect: { rule: extended-card.offered, except: [UnsupportedOperation, MethodNotFound, Internal] }
  - assume: { path: $.extended.error, exists: false }
    otherwise: the agent did not hand out its extended card
---
id: extended-card/caching
title: The extended card is kept out of shared caches
bindings: [rest]
requires: [extended-card, credentials]
steps:
  - call: GetExtendedAgentCard
    skip-on: AnyError
    expect: { rule: extended-card.caching, that: { header: cache-control, exists: true } }
---
id: extended-card/other-binding
title: The extended card offers the same on another binding
requires: [extended-card, credentials, other-binding]
covers: [binding.equivalent]
steps:
  - { call: GetExtendedAgentCard, skip-on: AnyError }
  - { call: GetExtendedAgentCard, on-other-binding: true, skip-on: AnyError }
  - { call: GetExtendedAgentCard }
