name: offsets-lost
description: The only replica of a group's offsets loses its disk, so the group starts again from the beginning of a topic that lost nothing.
duration: 30s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 1
    offsets.topic.replication.factor: 1
topics:
  - {name: orders, partitions: 1, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 10}
consumers:
  - {name: billing, topic: orders, group: billing}
faults:
  # A running member would commit its position again.
  - {at: 8s, stop: billing, for: 16s}
  - {at: 10s, wipe: coordinator(billing), for: 2s}
expect: [lost-commit, redelivery]
