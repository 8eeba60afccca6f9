name: rolling-848
description: A rolling restart under the consumer protocol. The coordinator moves only the partitions that must move, and no member waits for the whole group.
duration: 45s
warm-up: 10.5s # so that the restarts fall between two heartbeats
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 3
    group.consumer.heartbeat.interval.ms: 1000
    group.consumer.min.heartbeat.interval.ms: 1000
topics:
  - {name: orders, partitions: 6, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 30, size: 100, keys: 1000}
consumers:
  - name: billing
    count: 3
    topic: orders
    group: billing
    processing: 2ms
    config:
      group.protocol: consumer
faults:
  - {at: 12s, stop: billing-1, for: 4s}
  - {at: 22s, stop: billing-2, for: 4s}
  - {at: 32s, stop: billing-3, for: 4s}
