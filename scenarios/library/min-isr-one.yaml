name: min-isr-one
description: With min.insync.replicas=1 a leader that has lost its followers acknowledges acks=all writes alone, and they go with its disk.
duration: 25s
cluster:
  brokers: 3
  controllers: 1
  config:
    min.insync.replicas: 1
    replica.lag.time.max.ms: 4000
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 10}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 2s, isolate: broker-1, from: [broker-2, broker-3], for: 11s}
  - {at: 12s, wipe: broker-1, for: 2s}
expect: [lost-write]
allow: [inconsistent-offsets, not-linearizable, nonmonotonic-poll, poll-skip]
