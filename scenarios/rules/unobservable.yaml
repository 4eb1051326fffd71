# Requirements on servers that no check can see, and why.
unobservable:
  - level: must
    section: "3.1.1"
    statement: A send answers at once.
    reason: Section 3.2.2 makes sends blocking by default, and the kit follows that.
  - level: must
    section: "3.1.4"
    statement: Paging uses cursors.
    reason: A token is opaque. The production profile checks the stability that cursors give.
  - level: should
    section: "3.2.2"
    statement: Output is tailored to acceptedOutputModes.
    reason: The agent decides how far it can tailor, and may refuse instead.
  - level: should
    section: "3.3.2"
    statement: Errors help the client, by naming the failed parameter, valid values or a missing scope.
    reason: Whether prose helps cannot be judged by a program.
  - level: should
    section: "3.3.2"
    statement: Temporary and permanent failures get different codes, and are logged.
    reason: A client cannot make the agent's dependencies fail, or read its logs.
  - level: must
    section: "3.3.2"
    statement: InvalidAgentResponse reports a bad answer from another agent.
    reason: No request provokes it. Its form and status are judged whenever it appears.
  - level: must
    section: "3.4.1"
    statement: A context that the agent makes up is returned.
    reason: An agent that returns none cannot be told from one that made none.
  - level: should
    section: "3.4.1"
    statement: Tasks of one context are treated as one conversation, and referenced tasks inform the answer.
    reason: This shows only in what the agent says, which is never judged.
  - level: should
    section: "3.4.1"
    statement: Context expiry and the authorization model are documented.
    reason: Documents are not on the wire.
  - level: must
    section: "4.6.3"
    statement: A breaking change to an extension or a custom binding gets a new URI.
    reason: It takes two releases of the extension to see.
  - level: must
    section: "4.6.3"
    statement: The agent does not fall back to an older version of an optional extension.
    reason: What an extension does is unknown to the kit. For a required one, extension.required checks it.
  - level: should
    section: "4.3.3"
    statement: Webhook calls time out, and are retried with growing pauses.
    reason: Both may take minutes, and an agent may give up at any point.
  - level: must
    section: "5.2"
    statement: Every binding that the agent serves is in its card.
    reason: The kit dials only what the card lists.
  - level: should
    section: "5.6.1"
    statement: Timestamps have millisecond precision where the agent has it.
    reason: The precision of the agent's clock is unknown.
  - level: should
    section: "7.1"
    statement: TLS is recent, with strong ciphers and HSTS, and old versions are off.
    reason: TLS usually ends at a gateway, which a TLS scanner judges better.
  - level: must
    section: "7.6.1"
    statement: Credentials for a task's authorization arrive out of band, bound to the agent that asked.
    reason: They travel outside the protocol.
  - level: should
    section: "7.6.1"
    statement: Streams stay open while a task waits for authorization.
    reason: Section 11.7 closes streams at that state, so both are accepted.
  - level: should
    section: "8.3.1"
    statement: Interfaces are listed in order of preference.
    reason: The preference is known only to the agent.
  - level: must
    section: "12.1"
    statement: A custom binding has all operations, types, errors and security of the standard ones.
    reason: The kit cannot speak a binding that the specification does not define.
  - level: must
    section: "13.1"
    statement: Authorization comes before any query that could leak a task's existence.
    reason: The order of work inside the agent is hidden. isolation.existence checks the replies.
  - level: should
    section: "13.2"
    statement: Webhook URLs on private addresses are refused.
    reason: A local agent has to accept them for delivery to be tested. The production profile checks it.
  - level: should
    section: "13.2"
    statement: Webhook credentials are stored safely, and all credentials are rotated and can be revoked.
    reason: Storage and key management are not on the wire.
  - level: must
    section: "13.3"
    statement: The extended card shows each caller only what they may see, and neither card holds secrets.
    reason: The kit cannot know what is privileged or secret.
  - level: should
    section: "13.4"
    statement: The agent limits rates and sizes, and checks the content of files.
    reason: No limit is stated, and finding one would be abuse. The production profile checks one size.
  - level: must
    section: "13.4"
    statement: Logs hold no secrets, security events are audited, and personal data is protected and can be deleted.
    reason: Logs and data handling are not on the wire.
  - level: must
    section: "14.1.1"
    statement: File URLs are vetted before they are fetched, and content is sanitized.
    reason: Whether the agent fetches or interprets a part is its own affair.
  - version: "0.3"
    level: must
    section: "3.1"
    statement: All traffic is HTTP, and is encrypted in production with a recent TLS.
    reason: The kit cannot know what is production, and a TLS scanner judges ciphers better. card.encryption checks the URLs.
  - version: "0.3"
    level: must
    section: "3.2.2"
    statement: gRPC and HTTP+JSON follow their own definitions, and behave as JSON-RPC does.
    reason: The kit speaks 0.3 on JSON-RPC only, and names the other transports as not tested.
  - version: "0.3"
    level: must
    section: "3.2.4"
    statement: A transport extension is equivalent to the core ones, has a namespace, and is documented.
    reason: The kit cannot speak a transport that the specification does not define.
  - version: "0.3"
    level: must
    section: "3.4.2"
    statement: Every transport that the agent serves is in its card.
    reason: The kit dials only what the card lists.
  - version: "0.3"
    level: must
    section: "3.5.5"
    statement: An extension's methods have a namespace, are documented, and do not conflict with the core ones.
    reason: A card does not list them.
  - version: "0.3"
    level: should
    section: "4.5"
    statement: An agent that needs further credentials moves its task to auth-required.
    reason: Only the agent knows that it needs them.
  - version: "0.3"
    level: should
    section: "4.6"
    statement: Callers are authorized by the principle of least privilege.
    reason: The policy is each agent's own. isolation.access checks one caller against another's task.
  - version: "0.3"
    level: must
    section: "5.4"
    statement: A card with sensitive content is protected, and no card holds secrets.
    reason: The kit cannot know what is sensitive.
  - version: "0.3"
    level: must
    section: "5.6.4"
    statement: One URL is not declared with conflicting transports.
    reason: Section 5.6.2 lets transports share a URL, so a card cannot show a conflict.
  - version: "0.3"
    level: should
    section: "8.2"
    statement: InvalidAgentResponse reports a bad answer, and the agent's own error codes are documented.
    reason: No request provokes the first, and documents are not on the wire.
  - version: "0.3"
    level: must
    section: "10.2"
    statement: Content is validated against injection, webhook URLs are vetted, rates are limited, and personal data is protected.
    reason: No limit is stated, and finding one would be abuse. The production profile checks one size and one URL.
  - version: "0.3"
    level: should
    section: "11.3"
    statement: An implementation is tested for compliance.
    reason: A team's testing is not on the wire.
