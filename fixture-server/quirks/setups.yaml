# Other agents than the default one: what they offer, and what they ask of a client.
- name: auth-required
  description: Every call needs a bearer token.
  setup:
    card:
      securitySchemes:
        bearer: { httpAuthSecurityScheme: { scheme: Bearer } }
      securityRequirements: [schemes: { bearer: {} }]

- name: api-key
  description: Every call needs an API key in the X-API-Key header.
  setup:
    card:
      securitySchemes:
        apiKey: { apiKeySecurityScheme: { location: header, name: X-API-Key } }
      securityRequirements: [schemes: { apiKey: {} }]

- name: api-key-in-query
  description: Every call needs an API key in the query. gRPC has no query, and is not served.
  bindings: [jsonrpc, rest]
  setup:
    bindings: [jsonrpc, rest]
    card:
      securitySchemes:
        apiKey: { apiKeySecurityScheme: { location: query, name: key } }
      securityRequirements: [schemes: { apiKey: {} }]

- name: api-key-in-cookie
  description: Every call needs an API key in a cookie.
  setup:
    card:
      securitySchemes:
        apiKey: { apiKeySecurityScheme: { location: cookie, name: key } }
      securityRequirements: [schemes: { apiKey: {} }]

- name: bearer-or-basic
  description: Every call needs a bearer token, or else a user's name and password.
  setup:
    card:
      securitySchemes:
        bearer: { httpAuthSecurityScheme: { scheme: Bearer } }
        basic: { httpAuthSecurityScheme: { scheme: Basic } }
      securityRequirements: [schemes: { bearer: {} }, schemes: { basic: {} }]

- name: bearer-or-api-key
  description: Every call needs a bearer token, or else an API key.
  setup:
    card:
      securitySchemes:
        bearer: { httpAuthSecurityScheme: { scheme: Bearer } }
        apiKey: { apiKeySecurityScheme: { location: header, name: X-API-Key } }
      securityRequirements: [schemes: { bearer: {} }, schemes: { apiKey: {} }]

- name: bearer-and-api-key
  description: Every call needs both a bearer token and an API key.
  setup:
    card:
      securitySchemes:
        bearer: { httpAuthSecurityScheme: { scheme: Bearer } }
        apiKey: { apiKeySecurityScheme: { location: header, name: X-API-Key } }
      securityRequirements: [schemes: { bearer: {}, apiKey: {} }]

- name: oauth
  description: Every call needs an OAuth 2 token with a scope. The standard callers' fixed tokens also do.
  setup:
    oauth:
      requiredScopes: [a2a]
      clients:
        - { id: main, secret: tck-main-secret, scopes: [a2a] }
        - { id: outsider, secret: tck-outsider-secret, scopes: [a2a] }
        - { id: forbidden, secret: tck-forbidden-secret }
    callers:
      - { name: main, bearer: itk-valid-token, apiKey: tck-main-key }
      - { name: outsider, bearer: tck-outsider-token, apiKey: tck-outsider-key }
      - { name: forbidden, bearer: itk-insufficient-token, apiKey: tck-forbidden-key, forbidden: true }

- name: tenant
  description: Every interface declares a tenant, which every call has to name.
  versions: ["1.0"]
  setup: { tenants: [acme] }

- name: two-tenants
  description: Each binding is listed for two tenants, which share nothing.
  versions: ["1.0"]
  setup: { tenants: [acme, globex] }

- name: required-extension
  description: Every call has to declare support for an extension.
  setup:
    card:
      capabilities:
        extensions:
          - uri: urn:a2a-tck:extension:required:v1
            description: Changes nothing, and has to be declared on every call.
            required: true

- name: two-required-extensions
  description: Every call has to declare support for two extensions.
  setup:
    card:
      capabilities:
        extensions:
          - { uri: "urn:a2a-tck:extension:required:v1", required: true }
          - { uri: "urn:a2a-tck:extension:also-required:v1", required: true }

- name: signed-card
  description: The card is signed, with the key at /.well-known/jwks.json.
  setup: { policy: { signCard: true } }

- name: no-streaming
  description: The card offers no streaming.
  setup: { card: { capabilities: { streaming: false } } }

- name: no-push
  description: The card offers no push notifications.
  setup: { card: { capabilities: { pushNotifications: false } } }

- name: no-extended-card
  description: The card offers no extended card.
  setup: { card: { capabilities: { extendedAgentCard: false } } }

- name: extended-card-not-configured
  description: The card offers an extended card, and none is configured.
  edits:
    - on: reply
      operation: GetExtendedAgentCard
      fail: { error: ExtendedAgentCardNotConfigured, message: no extended card is configured }

- name: jsonrpc-only
  description: JSON-RPC is the only binding.
  bindings: [jsonrpc]
  setup: { bindings: [jsonrpc] }

- name: rest-only
  description: HTTP+JSON is the only binding.
  bindings: [rest]
  setup: { bindings: [rest] }

- name: grpc-only
  description: gRPC is the only binding.
  bindings: [grpc]
  setup: { bindings: [grpc] }

- name: refused-contexts
  description: A contextId that the agent did not issue is refused.
  setup: { policy: { refuseClientContexts: true } }

- name: purged-tasks
  description: A task is forgotten as soon as it ends.
  setup: { policy: { purgeFinishedTasks: true } }

- name: short-pages
  description: A page holds one item, whatever size the client asks for.
  setup: { policy: { maxPageSize: 1 } }

- name: streams-stay-open
  description: The stream of a sent message stays open while its task waits for input.
  setup: { policy: { keepStreamsOpen: true } }

- name: awkward-ids
  description: Task ids hold a slash, a colon and a space, which have to be escaped in a path.
  setup: { policy: { taskIdPrefix: "tasks/a:b " } }

- name: production
  description: What careful teams demand beyond the specification, as `serve --profile production`.
  setup:
    policy:
      deduplicateMessages: true
      resumeStreams: true
      refuseUnknownCredentials: true
      refusePrivateWebhooks: true
      maxRequestBytes: 1048576
