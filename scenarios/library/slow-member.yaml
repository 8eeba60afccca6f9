name: slow-member
description: One member takes 10 s over each poll, and an eager rebalance keeps the others idle until it has finished.
duration: 30s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 1
topics:
  - {name: orders, partitions: 3, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 15, keys: 1000}
consumers:
  - {name: billing, count: 2, topic: orders, group: billing}
  - {name: slow, topic: orders, group: billing, processing: 500ms, config: {max.poll.records: 20}}
faults:
  # The slow member polls at about 6 s, 16 s and 26 s.
  - {at: 8s, stop: billing-2, for: 10s}
