id: card/content
title: The card is complete, and its addresses and schemes can be used
versions: ["0.3", "1.0"]
bindings: [card]
covers: [card.well-known, card.media-type, card.interface-url, card.encryption,
  card.protocol-version, card.binding-name, card.skills, card.skill-ids, card.modes, card.urls,
  card.legacy-field, card.security-form, card.security-names, card.api-key-location,
  card.security-declared, schema.required, schema.type, schema.field-name, schema.oneof,
  signature.form, signature.typ, card.mixed-versions, card.preferred-transport, card.main-interface]
steps:
  - call: GetAgentCard
---
id: card/signature
title: The card's signature verifies
versions: ["0.3", "1.0"]
bindings: [card]
requires: [signature, card-keys]
covers: [signature.verifies, signature.covers-card]
steps:
  - call: GetAgentCard
---
id: card/caching
title: The card can be cached
bindings: [card]
requires: [served-card]
steps:
  - raw: { method: GET }
    expect:
      - rule: card.cache-control
        means: a Cache-Control header with max-age
        that: { header: cache-control, matches: '(?i)max-age\s*=' }
      - { rule: card.etag, means: an ETag header, that: { header: etag, exists: true } }
---
id: card/revalidation
title: An unchanged card is not sent again
bindings: [card]
requires: [served-card]
steps:
  - raw: { method: GET }
    as: first
  - assume: { path: $.first.etag, matches: . }
    otherwise: the card has no ETag
  - raw: { method: GET }
    headers: { If-None-Match: "${first.etag}" }
    expect: { rule: card.revalidation, that: { http: status, equals: 304 } }
