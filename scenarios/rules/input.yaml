# Invalid input, versions and extensions.
rules:
  - id: input.required
    level: should
    section: "5.7"
    statement: A request that lacks a required field is refused.
    fix: Validate required fields before any work, and raise InvalidParams.
    in: { "0.3": { section: "10.2" } }
  - id: input.types
    level: must
    section: "3.3.2"
    statement: A request with a value of the wrong type is refused.
    fix: Parse requests strictly against the proto, and raise InvalidParams.
    in:
      "0.3":
        section: "10.2"
        fix: Validate requests against the 0.3 schema, and raise InvalidParams.
  - id: input.values
    level: should
    section: "3.3.2"
    statement: A number out of range, an unknown enum value, bad base64 and a made-up page token are refused.
    fix: Check ranges, enum names, bytes and tokens, and raise InvalidParams instead of clamping or ignoring them.
    in:
      "0.3":
        section: "10.2"
        statement: An unknown role and bad base64 are refused.
        fix: Check enum values and bytes, and raise InvalidParams.
  - id: input.internal-error
    level: must
    section: "3.3.2"
    statement: Invalid input never gives an internal error.
    fix: Catch the parser's and the validator's exceptions, and map them to InvalidParams.
    invariant: true
    in: { "0.3": { section: "8.1" } }
  - id: input.invalid-output
    level: must
    section: "5.7"
    statement: Invalid input does not come back as invalid output.
    fix: Validate the request and raise InvalidParams, instead of storing it and returning it.
    invariant: true
    in: { "0.3": { section: "10.2", level: should } }
  - id: input.error-code
    level: should
    section: "9.5"
    statement: Invalid parameters get the binding's validation error.
    fix: Use -32602, HTTP 400 or INVALID_ARGUMENT.
    invariant: true
    in:
      "0.3":
        section: "8.1"
        fix: Use -32602.
  - id: input.unknown-fields
    level: should
    section: "5.7"
    statement: Unknown fields in a request are ignored.
    fix: Parse with the option that ignores unknown fields, since later minor versions add some.
    in:
      "0.3":
        section: "3.4.3"
        fix: Parse with the option that ignores unknown fields.
  - id: input.defaults
    level: should
    section: "5.7"
    statement: An optional field that is null, or written out with its default value, counts as absent.
    fix: Parse requests as ProtoJSON, and test a filter for a value and not for its presence.
    versions: ["1.0"]
  - id: input.forms
    level: should
    section: "5.1"
    statement: A request is answered the same in each form that clients send it in.
    fix: Read any JSON media type with its parameters, take an empty body for an empty object, and do not insist on an Accept header.
    in:
      "0.3":
        section: "3.2.1"
        fix: Read application/json with its parameters, and do not insist on an Accept header.
  - id: input.spellings
    level: should
    section: "5.5"
    statement: A value is read in each spelling that ProtoJSON allows.
    fix: Parse requests as ProtoJSON, in which bytes may be URL-safe base64 without padding, and an integer may be "10" or 10.0.
    versions: ["1.0"]
  - id: version.unsupported
    level: must
    section: "3.6.2"
    statement: A version that the interface does not speak gets VersionNotSupported, on every operation.
    fix: Check the major and minor number of A2A-Version in one place, before any handler.
    versions: ["1.0"]
  - id: version.missing
    level: must
    section: "3.6.2"
    statement: A missing or empty version means 0.3, which a 1.x interface refuses.
    fix: Read an absent A2A-Version as 0.3, and raise VersionNotSupported unless the card lists 0.3 there.
    versions: ["1.0"]
  - id: version.patch
    level: should
    section: "3.6"
    statement: A patch number in the version is ignored.
    fix: Compare only the major and minor number.
    versions: ["1.0"]
  - id: version.query
    level: should
    section: "3.6.1"
    statement: The version may come as a query parameter.
    fix: Fall back on the A2A-Version query parameter when the header is absent.
    versions: ["1.0"]
  - id: version.same-task
    level: should
    section: "3.6.2"
    statement: A task that both protocol versions know has the same state and output in each.
    fix: Serve both versions from one store, and translate every artifact.
    invariant: true
    in: { "0.3": { section: "7.3" } }
  - id: extension.required
    level: must
    section: "3.3.4"
    statement: A message that does not declare a required extension gets ExtensionSupportRequired.
    fix: Compare the A2A-Extensions header with the card's required extensions, by their exact URIs.
    versions: ["1.0"]
  - id: extension.declared
    level: must
    section: "3.2.6"
    statement: A required extension counts as declared when A2A-Extensions lists it.
    fix: Read A2A-Extensions, not the X-A2A-Extensions of 0.3, and split it at commas, with or without spaces. Mark each extension that the agent demands as required in the card.
    invariant: true
    versions: ["1.0"]
  - id: extension.unknown
    level: should
    section: "4.6.3"
    statement: An extension that the agent does not know is ignored.
    fix: Activate the extensions that the card lists, and pass over the rest.
    versions: ["1.0"]
  - id: tenant.routed
    level: must
    section: "4.4.6"
    statement: An interface that declares a tenant serves requests that carry it.
    fix: Mount the routes under the tenant's path segment too, and accept the tenant field.
    versions: ["1.0"]
