name: offsets-expired
description: A group stays empty for longer than its offsets are kept, and starts again from the beginning when it returns.
duration: 85s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 1
    offsets.retention.minutes: 1
    offsets.retention.check.interval.ms: 1000
topics:
  - {name: orders, partitions: 1, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 2}
consumers:
  - {name: billing, topic: orders, group: billing}
faults:
  - {at: 8s, stop: billing, for: 70s}
expect: [lost-commit, redelivery]
