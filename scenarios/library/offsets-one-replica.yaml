name: offsets-one-replica
description: The data has three replicas and the offsets topic has one. While that broker is down the group cannot commit or replace a member, though every partition takes writes.
duration: 50s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 3
    offsets.topic.replication.factor: 1
topics:
  - {name: orders, partitions: 4, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 20, size: 100, keys: 1000}
consumers:
  - name: billing
    count: 2
    topic: orders
    group: billing
    processing: 2ms
    config: {session.timeout.ms: 6000, heartbeat.interval.ms: 1000}
faults:
  - {at: 12s, stop: coordinator(billing), for: 25s}
  - {at: 20s, kill: billing-1, for: 2s}
expect: [redelivery]
