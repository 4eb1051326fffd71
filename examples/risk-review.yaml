# yaml-language-server: $schema=../fixture-server/script.schema.json
# A long job behind a login, chosen by `metadata.skill`, with progress and a structured result.
# Register a webhook to follow it. Each update is delivered there, in order.
#   a2a-tck serve --script examples/risk-review.yaml
formatVersion: 1

card:
  name: Supplier risk review
  description: Reviews a supplier and scores its risk.
  capabilities: { streaming: true, pushNotifications: true }
  securitySchemes:
    token: { httpAuthSecurityScheme: { scheme: Bearer } }
  securityRequirements: [schemes: { token: {} }]
  defaultOutputModes: [application/json, text/markdown]
  skills:
    - id: review
      name: Risk review
      description: Checks sanctions and finances, and returns a score with its reasons.
      tags: [risk, compliance]

callers:
  - { name: procurement, bearer: example-procurement-token }
  - { name: audit, bearer: example-audit-token }

rules:
  - name: unknown-supplier
    when: { metadata: { skill: review }, data: { supplier: Nobody Ltd } }
    steps:
      - state: working
      - { state: failed, say: "No company named {{ data.supplier }} is on record." }

  # The task stays at the gate until a test releases it through the control API.
  - name: review-with-sign-off
    when: { metadata: { skill: review }, data: { signOff: true } }
    steps:
      - { state: working, say: Waiting for a sign-off }
      - gate: sign-off
      - &result
        artifact:
          name: assessment
          content:
            - data:
                supplier: "{{ data.supplier }}"
                score: 27
                verdict: low
                requestedBy: "{{ caller }}"
            - file: "# {{ data.supplier }}\n\nNo sanctions, and sound finances.\n"
              filename: report.md
              mediaType: text/markdown
      - state: completed

  - name: review
    when: { metadata: { skill: review }, data: {} }
    metadata: { supplier: "{{ data.supplier }}" }
    steps:
      - { state: working, say: Checking sanctions lists }
      - wait: 600ms
      - { state: working, say: Reading financial statements }
      - wait: 600ms
      - *result
      - state: completed
