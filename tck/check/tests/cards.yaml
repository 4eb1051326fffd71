common: &common
  name: Agent
  description: An agent
  version: "1"
  capabilities: {}
  defaultInputModes: [text/plain]
  defaultOutputModes: [text/plain]
  skills: [&skill { id: s, name: Skill, description: A skill, tags: [tag] }]
cases:
  - name: a card of 1.0
    checked-card: &card
      <<: *common
      supportedInterfaces: [&interface { url: &url "https://agent.example/a2a", protocolBinding: JSONRPC, protocolVersion: "1.0" }]
  - { name: a card of 0.3, version: "0.3", checked-card: &old { <<: *common, url: *url, preferredTransport: JSONRPC, protocolVersion: 0.3.0 } }
  - name: a card of both, read as 1.0
    checked-card: &both
      <<: *old
      supportedInterfaces: [*interface]
      securitySchemes: { token: { type: http, scheme: Bearer, httpAuthSecurityScheme: { scheme: Bearer } } }
      security: [token: []]
      securityRequirements: [schemes: { token: {} }]
  - { name: and as 0.3, version: "0.3", checked-card: *both }
  - name: loopback, in a card with no target
    checked-card: { <<: *card, supportedInterfaces: [{ <<: *interface, url: "http://localhost:9000" }] }
  - name: plaintext on a public host
    finds: ["card.encryption 0 $.supportedInterfaces[0].url"]
    checked-card: { <<: *card, supportedInterfaces: [{ <<: *interface, url: "http://agent.example" }] }
  - { name: two skills with one id, finds: [card.skill-ids 0], checked-card: { <<: *card, skills: [*skill, *skill] } }
  - name: an unsigned header
    finds: [signature.form 0]
    checked-card: { <<: *card, signatures: [{ protected: eyJhbGciOiJub25lIiwidHlwIjoiSk9TRSIsImtpZCI6ImsifQ, signature: AA }] }
  - name: a signature with no kid, which 0.3 does not ask for
    version: "0.3"
    checked-card: { <<: *old, signatures: [{ protected: eyJhbGciOiJFUzI1NiJ9, signature: AA }] }

  # Near misses
  - name: transport for protocolBinding
    finds: ["schema.required 0 $.supportedInterfaces[0].protocolBinding"]
    says: "`protocolBinding`, as A2A 1.0 has it, got `transport`"
    checked-card: { <<: *card, supportedInterfaces: [{ url: *url, transport: JSONRPC, protocolVersion: "1.0" }] }
  - name: a scheme of 0.3
    finds: [schema.oneof 0 $.securitySchemes.key]
    says: apiKeySecurityScheme
    checked-card: { <<: *card, securitySchemes: &old-schemes { key: { type: apiKey, in: header, name: X-Key } } }
  - name: a scheme of 1.0 in 0.3
    version: "0.3"
    finds: [schema.required 0 $.securitySchemes.token.type]
    says: a scheme with a `type`
    checked-card: { <<: *old, securitySchemes: { token: { httpAuthSecurityScheme: { scheme: Bearer } } } }
  - name: several kinds
    finds: [card.mixed-versions 0]
    checked-card: { <<: *card, protocolVersion: "1.0", securitySchemes: *old-schemes, supportedInterfaces: [{ url: *url, transport: JSONRPC }] }
  - name: a card of 0.3 that claims 1.0
    finds: [card.mixed-versions 0]
    checked-card: &claims { <<: *old, protocolVersion: "1.0", securitySchemes: *old-schemes }
  - { name: the same read as 0.3, version: "0.3", finds: [card.mixed-versions 0], checked-card: *claims }
  - name: a requirement that 1.0 clients do not see
    finds: [card.legacy-field 0 $.security]
    checked-card: { <<: *both, securityRequirements: null }

  # 0.3
  - { name: no preferred transport, version: "0.3", finds: [card.preferred-transport 0], checked-card: { <<: *common, url: *url, protocolVersion: 0.3.0 } }
  - { name: a relative URL, version: "0.3", finds: [card.interface-url 0 $.url], checked-card: { <<: *old, url: /a2a } }
  - name: only other interfaces
    version: "0.3"
    finds: [card.main-interface 0]
    checked-card: { <<: *old, additionalInterfaces: [{ url: "https://agent.example/rest", transport: HTTP+JSON }] }
  - name: an undeclared scheme
    version: "0.3"
    finds: ["card.security-names 0 $.security[0]"]
    checked-card: { <<: *old, security: [token: []] }
  - { name: no skills and no tags are fine, version: "0.3", checked-card: { <<: *old, skills: [{ <<: *skill, tags: [] }] } }
