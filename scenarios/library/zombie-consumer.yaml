name: zombie-consumer
description: A member freezes for longer than its session. Another takes over and repeats its uncommitted work, and on waking it can no longer commit.
duration: 40s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 3
topics:
  - {name: orders, partitions: 4, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 40, size: 100, keys: 1000}
consumers:
  - name: billing
    count: 2
    topic: orders
    group: billing
    processing: 2ms
    # The first automatic commit falls due while billing-1 is frozen, so none of its work is committed.
    config: {session.timeout.ms: 6000, heartbeat.interval.ms: 1000, auto.commit.interval.ms: 20000}
faults:
  - {at: 14s, pause: billing-1, for: 16s}
expect: [redelivery]
