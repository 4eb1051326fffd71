# The agent card, its signatures and the extended card.
rules:
  - id: card.well-known
    level: should
    section: "8.2"
    statement: The card is at /.well-known/agent-card.json.
    fix: Serve it there. The old agent.json path may stay beside it.
    invariant: true
    in: { "0.3": { section: "5.3" } }
  - id: card.media-type
    level: should
    section: "2.2"
    statement: The card is labelled as JSON.
    fix: Set Content-Type to application/json.
    invariant: true
    in: { "0.3": { section: "5.1" } }
  - id: card.interface-url
    level: must
    section: "8.3.1"
    statement: An interface's URL is absolute, and is the one that clients can dial.
    fix: Build it from the agent's public address, not from the one that it listens on.
    invariant: true
    in: { "0.3": { section: "5.6.1" } }
  - id: card.encryption
    level: should
    section: "7.1"
    statement: An interface on a public host is encrypted.
    fix: Serve it over TLS, and put the https URL in the card.
    invariant: true
    in: { "0.3": { section: "4.1" } }
  - id: card.protocol-version
    level: should
    section: "3.6"
    statement: An interface's version has a major and a minor number and no more.
    fix: Write 1.0, whatever the patch release.
    invariant: true
    versions: ["1.0"]
  - id: card.binding-name
    level: should
    section: "5.8"
    statement: A binding is one of the three standard names, or a URI.
    fix: Write JSONRPC, HTTP+JSON or GRPC exactly so; clients pass over any other spelling.
    invariant: true
    in:
      "0.3":
        section: "5.5.5"
        statement: A transport is one of the three standard names, or a URI.
  - id: card.skills
    level: should
    section: "5.7"
    statement: The card lists at least one skill.
    fix: Describe what the agent does as a skill.
    invariant: true
    versions: ["1.0"]
  - id: card.skill-ids
    level: should
    section: "4.4.5"
    statement: No two skills share an id.
    fix: Give each skill an id of its own.
    invariant: true
    in: { "0.3": { section: "5.5.4" } }
  - id: card.modes
    level: should
    section: "4.4.1"
    statement: Input and output modes are media types.
    fix: Write text/plain, not text.
    invariant: true
    in: { "0.3": { section: "5.5" } }
  - id: card.urls
    level: should
    section: "4.4.1"
    statement: The card's links and extension URIs are absolute.
    fix: Write each with its scheme.
    invariant: true
    in: { "0.3": { section: "5.5" } }
  - id: card.legacy-field
    level: should
    section: "4.4.1"
    statement: What a 0.3 field says is also said by its 1.0 successor.
    fix: Move the value to the field that 1.x clients read.
    invariant: true
    in:
      "0.3":
        section: "5.5"
        statement: What a 1.0 field says is also said by the field of 0.3.
        fix: Put the value in the field that 0.3 clients read.
  - id: card.mixed-versions
    level: must
    section: "4.4.1"
    statement: A card has the fields of the protocol version that it claims.
    fix: Build the card from one version's types. To offer both, write each version's fields in full.
    invariant: true
    in: { "0.3": { section: "5.5" } }
  - id: card.preferred-transport
    level: should
    section: "5.6.1"
    statement: The card names its preferredTransport, which the text requires and the schema does not.
    fix: Set preferredTransport to the transport at url, such as JSONRPC.
    invariant: true
    versions: ["0.3"]
  - id: card.main-interface
    level: should
    section: "5.6.4"
    statement: additionalInterfaces has an entry for the card's url and preferredTransport.
    fix: List the main interface there too.
    invariant: true
    versions: ["0.3"]
  - id: card.security-form
    level: must
    section: "4.4.1"
    statement: A security requirement names its schemes under schemes, with their scopes under list.
    fix: Nest the requirement as the proto does, not as OpenAPI does.
    invariant: true
    versions: ["1.0"]
  - id: card.security-names
    level: should
    section: "4.4.1"
    statement: A security requirement names only declared schemes.
    fix: Add the scheme to securitySchemes, or correct its name.
    invariant: true
    in: { "0.3": { section: "5.5" } }
  - id: card.api-key-location
    level: should
    section: "4.5.2"
    statement: An API key's location is query, header or cookie.
    fix: Use one of those three words, in lower case.
    invariant: true
    versions: ["1.0"]
  - id: card.security-declared
    level: should
    section: "7.3"
    statement: An agent that wants credentials declares how to present them.
    fix: Add the scheme to securitySchemes, and require it in securityRequirements.
    invariant: true
    in:
      "0.3":
        section: "4.4"
        fix: Add the scheme to securitySchemes, and require it in security.
  - id: card.cache-control
    level: should
    section: "8.6.1"
    statement: The card comes with Cache-Control and a max-age.
    fix: Send Cache-Control with a max-age that suits how often the card changes.
    versions: ["1.0"]
  - id: card.etag
    level: should
    section: "8.6.1"
    statement: The card comes with an ETag.
    fix: Send an ETag made from the card's version or content.
    versions: ["1.0"]
  - id: card.revalidation
    level: should
    section: "8.6"
    statement: A request with the card's current ETag gets 304.
    fix: Compare If-None-Match with the ETag.
    versions: ["1.0"]
  - id: signature.form
    level: must
    section: "8.4.2"
    statement: A signature is base64url, with a protected header that has alg and kid.
    fix: Encode both parts without padding, and name a real algorithm and the key.
    invariant: true
    in:
      "0.3":
        section: "5.5.6"
        statement: A signature is base64url, with a protected header that has alg.
        fix: Encode both parts without padding, and name a real algorithm.
  - id: signature.typ
    level: should
    section: "8.4.2"
    statement: A signature's protected header has typ set to JOSE.
    fix: Add typ to the protected header.
    invariant: true
    versions: ["1.0"]
  - id: signature.verifies
    level: must
    section: "8.4.1"
    statement: A signature covers the card's canonical form.
    fix: Drop signatures and default values, keep explicit false and 0, and canonicalize by RFC 8785 before signing.
    invariant: true
    in:
      "0.3":
        section: "5.5.6"
        statement: A signature verifies with the key that was given.
        fix: Sign the card as it is served, without its signatures and in the canonical form of RFC 8785.
  - id: signature.covers-card
    level: should
    section: "8.4.1"
    versions: ["1.0"]
    statement: A signature covers every field that the card is served with.
    fix: Add the fields of 0.3 before signing, or add a second signature that covers them.
    invariant: true
  - id: extended-card.not-offered
    level: must
    section: "3.3.4"
    statement: Without the capability, GetExtendedAgentCard gets UnsupportedOperation.
    fix: Raise UnsupportedOperation, and keep ExtendedAgentCardNotConfigured for a card that is declared and missing.
    in:
      "0.3":
        section: "7.10"
        level: should
        statement: Unless the card offers it, the extended card is refused.
        fix: Raise AuthenticatedExtendedCardNotConfigured, or set supportsAuthenticatedExtendedCard.
  - id: extended-card.offered
    level: must
    section: "3.3.4"
    statement: A declared extended card is served, or gets ExtendedAgentCardNotConfigured.
    fix: Serve the card, or set capabilities.extendedAgentCard to false.
    in:
      "0.3":
        section: "7.10"
        fix: Serve the card, or set supportsAuthenticatedExtendedCard to false.
  - id: extended-card.protected
    level: must
    section: "13.3"
    statement: The extended card is never served to a caller without valid credentials.
    fix: Authenticate GetExtendedAgentCard on every binding, even if the rest is open.
    in:
      "0.3":
        section: "7.10"
        fix: Authenticate agent/getAuthenticatedExtendedCard, even if the rest is open.
  - id: extended-card.signature
    level: should
    section: "8.4.1"
    statement: An extended card's signature is made over that card.
    fix: Sign the extended card after its last change, or take the public card's signatures out of it.
    invariant: true
    in: { "0.3": { section: "5.5.6" } }
  - id: extended-card.caching
    level: should
    section: "13.3"
    statement: The extended card tells caches how to treat it, and is kept out of shared ones.
    fix: Send Cache-Control with private or no-store.
    invariant: true
    versions: ["1.0"]
