# The agent card, its signatures and the extended card.
- name: card-at-old-path
  description: The card is only at the path of 0.2, /.well-known/agent.json.
  rules: [card.well-known]
  setup: { policy: { cardPath: /.well-known/agent.json } }

- name: card-unavailable
  description: A gateway answers the request for the card with HTTP 500.
  bindings: [card]
  edits: [{ on: request, fail: { status: 500 } }]

- name: card-labelled-as-text
  description: The card is served as text/plain.
  rules: [card.media-type]
  bindings: [card]
  edits: [{ on: response, set: { "$.outHeaders['content-type']": text/plain } }]

- name: card-listen-address
  description: The JSON-RPC URL has 0.0.0.0, the address that the agent listens on.
  rules: [card.interface-url]
  bindings: [jsonrpc]
  edits:
    - on: card
      replace:
        $.body.supportedInterfaces[?@.protocolBinding == 'JSONRPC'].url: "http://0.0.0.0:{{ value | split(':') | last }}"

- name: card-relative-url
  description: The HTTP+JSON URL is only a path.
  rules: [card.interface-url]
  bindings: [rest]
  edits:
    - { on: card, replace: { "$.body.supportedInterfaces[?@.protocolBinding == 'HTTP+JSON'].url": /rest } }

- name: card-plaintext-behind-tls
  description: An agent that is served over TLS gives http URLs in its card.
  rules: [card.interface-url]
  bindings: [jsonrpc, rest]
  edits:
    - { on: card, replace: { "$.body.supportedInterfaces[*].url": "{{ value | replace('https:', 'http:') }}" } }

- name: card-doubled-prefix
  description: The HTTP+JSON URL has its path twice.
  rules: [interface.answers]
  bindings: [rest]
  edits:
    - on: card
      replace: { "$.body.supportedInterfaces[?@.protocolBinding == 'HTTP+JSON'].url": "{{ value }}/rest" }

- name: card-url-as-interface
  description: The JSON-RPC URL is that of the card.
  rules: [interface.answers]
  bindings: [jsonrpc]
  edits:
    - on: card
      replace: { "$.body.supportedInterfaces[*].url": "{{ value | replace('/jsonrpc', '/.well-known/agent-card.json') }}" }

- name: card-public-plaintext
  description: The card also lists a 0.3 interface on a public host, with no encryption.
  rules: [card.encryption]
  versions: ["1.0"]
  edits:
    - on: card
      replace:
        $.body.supportedInterfaces: >-
          {{ value + [{'url': 'http://agent.invalid/a2a', 'protocolBinding': 'JSONRPC', 'protocolVersion': '0.3'}] }}

- name: card-patch-version
  description: The interfaces claim version 1.0.1.
  rules: [card.protocol-version]
  edits: [{ on: card, replace: { "$.body.supportedInterfaces[*].protocolVersion": 1.0.1 } }]

- name: card-misspelled-binding
  description: The card also lists its first interface under the name json-rpc.
  rules: [card.binding-name]
  versions: ["1.0"]
  edits:
    - on: card
      replace: { $.body.supportedInterfaces: "{{ value + [dict(value[0], protocolBinding='json-rpc')] }}" }

- name: card-no-skills
  description: The list of skills is empty.
  rules: [card.skills]
  edits: [{ on: card, set: { $.body.skills: [] } }]

- name: card-null-skills
  description: The list of skills is null.
  rules: [schema.type]
  versions: ["1.0"]
  bindings: [card]
  edits: [{ on: response, set: { $.body.skills: null } }]

- name: card-empty-tags
  description: A skill's list of tags is empty.
  rules: [schema.required]
  versions: ["1.0"]
  edits: [{ on: card, set: { "$.body.skills[0].tags": [] } }]

- name: card-twin-skills
  description: Two skills have one id.
  rules: [card.skill-ids]
  edits: [{ on: card, replace: { $.body.skills: "{{ value + [dict(value[0], name='Twin')] }}" } }]

- name: card-bare-modes
  description: A skill's output mode is the word text, and no media type.
  rules: [card.modes]
  edits: [{ on: card, set: { "$.body.skills[0].outputModes": [text] } }]

- name: card-relative-link
  description: The link to the documentation is only a path.
  rules: [card.urls]
  edits: [{ on: card, set: { $.body.documentationUrl: /docs } }]

- name: card-flag-as-text
  description: The streaming capability is the text "true".
  rules: [schema.type]
  edits: [{ on: card, set: { $.body.capabilities.streaming: "true" } }]

- name: card-old-security-field
  description: The requirements are under `security`, as in 0.3.
  rules: [card.legacy-field]
  versions: ["1.0"]
  needs: [auth-required]
  edits: [{ on: card, set: { $.body.security: [bearer: []] }, remove: $.body.securityRequirements }]

- name: card-flat-requirement
  description: A security requirement is written as in OpenAPI.
  rules: [card.security-form]
  needs: [auth-required]
  edits: [{ on: card, set: { $.body.securityRequirements: [bearer: []] } }]

- name: card-flat-scheme
  description: A security scheme lacks the member that names its kind.
  rules: [schema.oneof]
  versions: ["1.0"]
  edits: [{ on: card, replace: { "$.body.securitySchemes.*": { type: http, scheme: bearer } } }]

- name: card-undeclared-scheme
  description: A skill requires a scheme that the card does not declare.
  rules: [card.security-names]
  edits: [{ on: card, set: { "$.body.skills[0].securityRequirements": [schemes: { oauth: {} }] } }]

- name: card-api-key-in-body
  description: An API key scheme has the location `body`.
  rules: [card.api-key-location]
  edits:
    - { on: card, set: { $.body.securitySchemes.other: { apiKeySecurityScheme: { location: body, name: key } } } }

- name: card-hides-security
  description: Every call needs a token, and the card declares no scheme.
  rules: [card.security-declared]
  needs: [auth-required]
  edits: [{ on: card, remove: [$.body.securitySchemes, $.body.securityRequirements] }]

- name: card-no-cache-headers
  description: The card comes with neither Cache-Control nor an ETag.
  rules: [card.cache-control, card.etag]
  bindings: [card]
  edits: [{ on: response, remove: ["$.outHeaders['cache-control']", $.outHeaders.etag] }]

- name: card-never-revalidated
  description: If-None-Match is ignored.
  rules: [card.revalidation]
  bindings: [card]
  edits: [{ on: request, remove: "$.headers['if-none-match']" }]

- name: signature-padded
  description: The signature is base64 with padding.
  rules: [signature.form]
  needs: [signed-card]
  bindings: [card]
  edits: [{ on: response, replace: { "$.body.signatures[*].signature": "{{ value }}==" } }]

- name: signature-without-typ
  description: A second signature has no typ in its protected header.
  rules: [signature.typ]
  needs: [signed-card]
  bindings: [card]
  edits:
    # The header is {"alg":"EdDSA","kid":"old"}.
    - on: response
      replace:
        $.body.signatures: "{{ value + [dict(value[0], protected='eyJhbGciOiJFZERTQSIsImtpZCI6Im9sZCJ9')] }}"

- name: signature-over-defaults
  description: The signed payload has an empty list that the canonical form leaves out.
  rules: [signature.verifies]
  needs: [signed-card]
  bindings: [card]
  edits:
    - { on: card, set: { "$.body.skills[0].inputModes": [] } }
    - { on: response, remove: "$.body.skills[0].inputModes" }
    - { on: response, remove: "$.body.signatures[1]" }

- name: signature-loses-false
  description: The signed payload lacks a capability that the card sets to false.
  rules: [signature.verifies]
  needs: [signed-card, no-push]
  bindings: [card]
  edits:
    - { on: card, remove: $.body.capabilities.pushNotifications }
    - { on: response, set: { $.body.capabilities.pushNotifications: false } }

- name: signature-over-escapes
  description: The signed payload has an escape where the card has a letter outside ASCII.
  rules: [signature.verifies]
  needs: [signed-card]
  bindings: [card]
  edits:
    - { on: card, set: { $.body.name: 'Caf\u00e9' } }
    - { on: response, if: "@.body.name", set: { $.body.name: Café } }

- name: signature-before-0-3-fields
  description: The fields of 0.3 are added to the card after it was signed.
  rules: [signature.covers-card]
  needs: [signed-card]
  bindings: [card]
  edits: [{ on: response, if: "@.body.signatures[1]", remove: "$.body.signatures[0]" }]

- name: extended-card-wrong-refusal
  description: With no extended card on offer, the error is ExtendedAgentCardNotConfigured.
  rules: [extended-card.not-offered]
  versions: ["1.0"]
  needs: [no-extended-card]
  edits:
    - on: error
      operation: GetExtendedAgentCard
      error: UnsupportedOperation
      fail: { error: ExtendedAgentCardNotConfigured }

- name: extended-card-unsupported
  description: The card offers an extended card, and asking for it gets UnsupportedOperation.
  rules: [extended-card.offered]
  edits: [{ on: reply, operation: GetExtendedAgentCard, fail: { error: UnsupportedOperation } }]

- name: extended-card-public
  description: Anyone gets the extended card.
  rules: [extended-card.protected]
  edits:
    - { on: request, operation: GetExtendedAgentCard, set: { $.headers.authorization: Bearer itk-valid-token } }

- name: extended-card-cacheable
  description: The extended card comes with no Cache-Control.
  rules: [extended-card.caching]
  bindings: [rest]
  edits: [{ on: response, operation: GetExtendedAgentCard, remove: "$.outHeaders['cache-control']" }]

- name: extended-card-in-shared-caches
  description: The extended card may be kept by shared caches for a day.
  rules: [extended-card.caching]
  bindings: [rest]
  edits: [{ on: response, operation: GetExtendedAgentCard, set: { "$.outHeaders['cache-control']": "public, max-age=86400" } }]

- name: card-mixes-versions
  description: The card claims 1.0, and has the interfaces and security schemes of 0.3.
  rules: [card.mixed-versions]
  versions: ["1.0"]
  bindings: [card]
  setup: { versions: ["1.0"] }
  edits:
    - on: card
      rename: { "$.body.supportedInterfaces[2].protocolBinding": transport }
      set: { $.body.securitySchemes.old: { type: http, scheme: Bearer } }

- name: extended-card-incomplete
  description: Only the extended card lacks its version.
  rules: [schema.required]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, operation: GetExtendedAgentCard, remove: $.body.version }]

- name: extended-card-differs-by-binding
  description: Only on HTTP+JSON, the extended card has another skill.
  rules: [binding.equivalent]
  bindings: [rest]
  edits: [{ on: reply, operation: GetExtendedAgentCard, set: { "$.body.skills[0].id": another } }]

- name: extended-card-changed-after-signing
  description: The extended card gets its description after it was signed.
  rules: [extended-card.signature]
  versions: ["1.0"]
  needs: [signed-card]
  bindings: [jsonrpc, rest]
  edits: [{ on: reply, operation: GetExtendedAgentCard, set: { $.body.description: For members only. } }]
