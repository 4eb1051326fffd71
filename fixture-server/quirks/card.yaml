# Legal ways to write and to serve the card.
- name: custom-binding-first
  description: The card lists a binding of its own before the standard ones, at the URL of the first.
  edits:
    - on: card
      replace:
        $.body.supportedInterfaces: >-
          {{ [dict(value[0], protocolBinding='urn:a2a-tck:binding:v1', protocolVersion='1.0')] + value }}

- name: twin-interfaces
  description: The card lists JSON-RPC twice, at URLs that end in ?twin=1 and ?twin=2.
  bindings: [jsonrpc]
  edits:
    - on: card
      set: { "$.body.supportedInterfaces[?@.protocolBinding == 'JSONRPC'].url": "{{ value }}?twin=2" }
      replace:
        $.body.supportedInterfaces: >-
          {{ (value | selectattr('protocolBinding', 'eq', 'JSONRPC') | list)[:1] + value }}
        $.body.supportedInterfaces[0].url: "{{ value | replace('twin=2', 'twin=1') }}"

- name: grpc-address-as-url
  description: The gRPC address is a URL, and not host:port.
  bindings: [grpc]
  edits:
    - on: card
      set: { "$.body.supportedInterfaces[?@.protocolBinding == 'GRPC' && !search(@.url, '//')].url": "http://{{ value }}" }

- name: urls-with-slash
  description: The JSON-RPC and HTTP+JSON URLs end in a slash.
  bindings: [jsonrpc, rest]
  edits:
    - { on: card, set: { "$.body.supportedInterfaces[?match(@.url, '.*/(jsonrpc|rest)')].url": "{{ value }}/" } }

- name: all-security-schemes
  description: The card declares a scheme of each of the five kinds, and any one that the fixture can check will do.
  setup:
    card:
      securitySchemes:
        bearer: { httpAuthSecurityScheme: { scheme: Bearer, bearerFormat: JWT } }
        apiKey: { apiKeySecurityScheme: { location: header, name: X-API-Key } }
        oauth:
          oauth2SecurityScheme:
            flows: { clientCredentials: { tokenUrl: "https://auth.invalid/token", scopes: { tasks: Run tasks } } }
        openId: { openIdConnectSecurityScheme: { openIdConnectUrl: "https://auth.invalid/openid-configuration" } }
        certificate: { mtlsSecurityScheme: {} }
      securityRequirements:
        - schemes: { oauth: { list: [tasks] } }
        - schemes: { bearer: {} }
        - schemes: { apiKey: {} }

- name: signed-card-with-defaults
  description: The signed card has an explicit false, text outside ASCII, and keys that UTF-16 sorts its own way.
  needs: [signed-card, no-push]
  edits:
    - on: card
      set:
        $.body.name: Café 日本語 🙂
        $.body.capabilities.extensions[0].params: { "\uFB01": 0, "🙂": false, ratio: 1.5 }

- name: card-as-page
  description: The card's path gives a web page unless the request accepts JSON by name.
  bindings: [card]
  edits:
    - { on: response, set: { $.outHeaders.vary: "{{ value ~ ', ' if value else '' }}accept" } }
    - on: response
      if: "!search(@.headers.accept, 'json')"
      set: { "$.outHeaders['content-type']": text/html }
      text: <h1>An agent</h1>

- name: card-weak-etag
  description: The card's ETag is weak, and its Cache-Control is in upper case.
  bindings: [card]
  edits:
    - { on: request, replace: { "$.headers['if-none-match']": "{{ value | replace('W/', '') }}" } }
    - on: response
      replace: { $.outHeaders.etag: "W/{{ value }}", "$.outHeaders['cache-control']": "{{ value | upper }}" }
