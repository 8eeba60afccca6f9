name: retry-duplicates
description: A write is stored but its answer is lost, so a producer without idempotence writes it again.
duration: 5s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 10, config: {enable.idempotence: false}}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 2s, drop-response: shop, api: Produce, count: 1}
expect: [duplicate]
