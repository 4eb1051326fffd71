# yaml-language-server: $schema=../fixture-server/script.schema.json
# A conversation over several turns: the agent asks, the client answers, and the steps carry on.
#   a2a-tck serve --script examples/booking.yaml
formatVersion: 1

card:
  name: Flight booking
  description: Finds and books flights.
  skills:
    - id: book-flight
      name: Book a flight
      description: Asks for the date, offers a flight, and books it once confirmed.
      tags: [travel, booking]
      examples: [Book a flight to Oslo]

rules:
  - name: book
    when: { pattern: '(?i)book a flight to (?<city>[\w ]+)' }
    steps:
      - state: input-required
        say: On which day do you want to fly to {{ match.city }}?
      - { state: working, say: "Searching flights for {{ text }}" }
      - wait: 300ms
      - state: input-required
        say:
          - Flight XY123 to {{ match.city }} costs 129 EUR. Shall I book it?
          - data: { flight: XY123, price: 129, currency: EUR }
      - artifact:
          name: ticket
          content:
            - data: { flight: XY123, to: "{{ match.city }}", day: "{{ answers[1] }}" }
            - file: "Ticket XY123 to {{ match.city }}, {{ answers[1] }}\n"
              filename: ticket.txt
              mediaType: text/plain
      - { state: completed, say: Your flight is booked. }

  # A rule for follow-ups wins over the steps that a task has left.
  - when: { after: book, pattern: '(?i)^(no|stop|never mind)\b' }
    steps:
      - { state: canceled, say: Nothing was booked. }

  - when: { after: book, contains: next flight }
    steps:
      - { state: completed, say: You are booked on the next flight. }

  - name: quote
    when: { startsWith: how much }
    steps:
      - state: working
      - wait: 1s
      - artifact: { name: quote, content: { data: { from: 129, currency: EUR } } }
      - state: completed

  - name: change
    when: { contains: change my booking }
    steps:
      - { state: auth-required, say: "Sign in at https://example.com/login, then tell me." }
      - { state: completed, say: Your booking is changed. }

  - name: greeting
    when: { text: hello }
    reply: Hello! Where do you want to fly?
