name: lost-answer
description: Answers to writes are lost, so a producer without idempotence writes again.
duration: 4s
cluster:
  brokers: 1
topics:
  - {name: orders}
producers:
  - {name: shop, rate: 20, config: {enable.idempotence: false}}
consumers:
  - {name: audit}
faults:
  - {at: 1s, drop-response: shop, api: Produce, count: 3}
expect: [duplicate]
