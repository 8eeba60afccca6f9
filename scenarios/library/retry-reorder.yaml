name: retry-reorder
description: The leader changes while several batches are on their way to it, and a producer without idempotence sends them again in another order.
duration: 8s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 20, config: {enable.idempotence: false}}
consumers:
  - {name: audit, topic: orders}
faults:
  # A slow link keeps several requests in flight.
  - {at: 1s, delay: shop, from: broker-1, by: 200ms}
  - {at: 3s, stop: broker-1, for: 2s}
expect: [nonmonotonic-send]
allow: [duplicate]
