oauth:
  requiredScopes: [write]
  tokenLifetime: 10m
  clients: [{ id: app, secret: app-secret, scopes: [read, write] }]
rules: [reply: "Hello {{ caller }}"]
