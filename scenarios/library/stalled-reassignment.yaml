name: stalled-reassignment
description: A partition is told to move to a broker that is down, and the move waits, with no error or timeout, until that broker is back.
duration: 30s
cluster:
  brokers: 4
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 10}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 1s, stop: broker-4, for: 24s}
  - {at: 4s, reassign: orders/0, to: [2, 3, 4]}
