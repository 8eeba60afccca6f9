name: late-commit
description: A member crashes between two automatic commits, and what it processed since the first is processed again.
duration: 25s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 1
topics:
  - {name: orders, partitions: 1, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 10}
consumers:
  - {name: billing, topic: orders, group: billing, config: {session.timeout.ms: 6000, heartbeat.interval.ms: 1000}}
faults:
  - {at: 12s, kill: billing, for: 2s}
expect: [redelivery]
