name: idle-consumers
description: Four members share two partitions, so two have nothing to do until the others leave.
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
    count: 4
    topic: orders
    group: billing
    processing: 2ms
    config: {session.timeout.ms: 6000, heartbeat.interval.ms: 1000}
faults:
  # The range assignor favours the members whose ids sort first.
  - {at: 15s, stop: [billing-1, billing-2]}
