name: two-groups
description: Two groups read one topic. Each gets every record, and shares them among its own members.
duration: 30s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 3
topics:
  - {name: orders, partitions: 4, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 20, size: 100, keys: 1000}
consumers:
  - {name: billing, count: 2, topic: orders, group: billing, processing: 2ms}
  - {name: shipping, count: 3, topic: orders, group: shipping, processing: 2ms}
