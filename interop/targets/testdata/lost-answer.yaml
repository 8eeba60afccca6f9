name: lost-answer
description: Answers to writes are lost, so a producer without idempotence writes again.
duration: 4s
cluster:
  brokers: 1
topics:
  - {name: orders}
producers:
  # With more requests in flight, a retry might also overtake another, or might not.
  - {name: shop, rate: 20, config: {enable.idempotence: false, max.in.flight.requests.per.connection: 1}}
consumers:
  - {name: audit}
faults:
  - {at: 0s, drop-response: shop, api: Produce, count: 5}
expect: [duplicate]
