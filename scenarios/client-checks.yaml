# The checks of a client. Each reports a group of the rules in rules/client.yaml, and has no steps:
# the client makes the calls.
- id: client/interface
  title: Calls go to an interface of the card
  covers: [client.interface, client.interface-order]
- id: client/binding
  title: Calls have the form that their binding gives them
  covers: [client.operation, client.jsonrpc-envelope, client.jsonrpc-single, client.rest-body,
    client.grpc-message, client.media-type, client.media-type-rest]
- id: client/version
  title: Calls name their protocol version
  covers: [client.version, client.version-patch]
- id: client/schema
  title: Requests are valid messages of the model
  covers: [client.schema, client.json-names, client.unknown-field, client.range, client.message-kind]
- id: client/messages
  title: Messages have the right role and ids
  covers: [client.role, client.message-id, client.task-id, client.task-context, client.finished-task]
- id: client/tenant
  title: Requests name the tenant of their interface
  covers: [client.tenant]
- id: client/extensions
  title: Calls declare the required extensions
  covers: [client.extensions, client.extensions-header]
- id: client/credentials
  title: Calls carry the credentials that the card asks for
  covers: [client.credentials]
- id: client/capabilities
  title: Calls use only what the card offers
  covers: [client.capability]
