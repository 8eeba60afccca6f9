name: early-commit
description: A member hands its records to a slow worker, and auto-commit runs ahead of the work. A crash skips what the worker had not reached.
duration: 30s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 3
topics:
  - {name: orders, partitions: 2, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 20, size: 100, keys: 1000}
consumers:
  - name: billing
    topic: orders
    group: billing
    # The worker manages half of the rate, so it is seconds behind by the time of the crash.
    processing: 100ms
    hand-off: true
    config: {session.timeout.ms: 6000, heartbeat.interval.ms: 1000, auto.commit.interval.ms: 1000}
faults:
  - {at: 18s, kill: billing-1, for: 2s}
expect: [unseen]
