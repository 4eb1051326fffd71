# The agent card, its signatures and the extended card.
rules:
  - id: card.well-known
    level: should
    section: "8.2"
    statement: The card is at /.well-known/agent-card.json.
    fix: Serve it there. The old agent.json path may stay beside it.
    invariant: true
  - id: card.media-type
    level: should
    section: "14.3"
    statement: The card is labelled as JSON.
    fix: Set Content-Type to application/json.
    invariant: true
  - id: card.interface-url
    level: must
    section: "8.3.1"
    statement: An interface's URL is absolute, and is the one that clients can dial.
    fix: Build it from the agent's public address, not from the one that it listens on.
    invariant: true
  - id: card.encryption
    level: should
    section: "7.1"
    statement: An interface on a public host is encrypted.
    fix: Serve it over TLS, and put the https URL in the card.
    invariant: true
  - id: card.protocol-version
    level: should
    section: "3.6"
    statement: An interface's version has a major and a minor number and no more.
    fix: Write 1.0, whatever the patch release.
    invariant: true
  - id: card.binding-name
    level: should
    section: "5.8"
    statement: A binding is one of the three standard names, or a URI.
    fix: Write JSONRPC, HTTP+JSON or GRPC exactly so; clients pass over any other spelling.
    invariant: true
  - id: card.skills
    level: should
    section: "5.7"
    statement: The card lists at least one skill.
    fix: Describe what the agent does as a skill.
    invariant: true
  - id: card.skill-ids
    level: should
    section: "4.4.5"
    statement: No two skills share an id.
    fix: Give each skill an id of its own.
    invariant: true
  - id: card.modes
    level: should
    section: "4.4.1"
    statement: Input and output modes are media types.
    fix: Write text/plain, not text.
    invariant: true
  - id: card.urls
    level: should
    section: "4.4.1"
    statement: The card's links and extension URIs are absolute.
    fix: Write each with its scheme.
    invariant: true
  - id: card.legacy-field
    level: should
    section: "4.4.1"
    statement: What a 0.3 field says is also said by its 1.0 successor.
    fix: Move the value to the field that 1.x clients read.
    invariant: true
  - id: card.security-form
    level: must
    section: "4.4.1"
    statement: A security requirement names its schemes under schemes, with their scopes under list.
    fix: Nest the requirement as the proto does, not as OpenAPI does.
    invariant: true
  - id: card.security-names
    level: should
    section: "4.4.1"
    statement: A security requirement names only declared schemes.
    fix: Add the scheme to securitySchemes, or correct its name.
    invariant: true
  - id: card.api-key-location
    level: should
    section: "4.5.2"
    statement: An API key's location is query, header or cookie.
    fix: Use one of those three words, in lower case.
    invariant: true
  - id: card.security-declared
    level: should
    section: "7.3"
    statement: An agent that wants credentials declares how to present them.
    fix: Add the scheme to securitySchemes, and require it in securityRequirements.
    invariant: true
  - id: card.cache-control
    level: should
    section: "8.6.1"
    statement: The card comes with Cache-Control and a max-age.
    fix: Send Cache-Control with a max-age that suits how often the card changes.
  - id: card.etag
    level: should
    section: "8.6.1"
    statement: The card comes with an ETag.
    fix: Send an ETag made from the card's version or content.
  - id: card.revalidation
    level: should
    section: "8.6"
    statement: A request with the card's current ETag gets 304.
    fix: Compare If-None-Match with the ETag.
  - id: signature.form
    level: must
    section: "8.4.2"
    statement: A signature is base64url, with a protected header that has alg and kid.
    fix: Encode both parts without padding, and name a real algorithm and the key.
    invariant: true
  - id: signature.typ
    level: should
    section: "8.4.2"
    statement: A signature's protected header has typ set to JOSE.
    fix: Add typ to the protected header.
    invariant: true
  - id: signature.verifies
    level: must
    section: "8.4.1"
    statement: A signature covers the card's canonical form.
    fix: Drop signatures and default values, keep explicit false and 0, and canonicalize by RFC 8785 before signing.
    invariant: true
  - id: extended-card.not-offered
    level: must
    section: "3.3.4"
    statement: Without the capability, GetExtendedAgentCard gets UnsupportedOperation.
    fix: Raise UnsupportedOperation, and keep ExtendedAgentCardNotConfigured for a card that is declared and missing.
  - id: extended-card.offered
    level: must
    section: "3.3.4"
    statement: A declared extended card is served, or gets ExtendedAgentCardNotConfigured.
    fix: Serve the card, or set capabilities.extendedAgentCard to false.
  - id: extended-card.protected
    level: must
    section: "13.3"
    statement: The extended card is never served to a caller without valid credentials.
    fix: Authenticate GetExtendedAgentCard on every binding, even if the rest is open.
  - id: extended-card.caching
    level: should
    section: "13.3"
    statement: The extended card tells caches how to treat it.
    fix: Send Cache-Control with private or no-store.
