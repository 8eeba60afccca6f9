# reaches: duplicate by a refused batch
description: An ACL refuses a producer's later batches, and it sends an earlier one again under a new epoch.
duration: 6s
seed: 752000012640
cluster:
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    leader.imbalance.check.interval.seconds: "2"
network:
  latency: 5ms
topics:
  - name: orders
    replication: 3
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
  - name: till
    rate: 10.0
    size: 20
faults:
  - {at: 1.4s, power-loss: broker-1, for: 800ms}
  - {at: 1.8s, disk-slow: broker-2, by: 47ms, for: 1.1s}
  - {at: 2.9s, power-loss: broker-1, for: 200ms}
  - {at: 4s, delay: broker-2, by: 41ms}
  - {at: 5s, revoke: shop, resource: "topic:*"}
allow: [duplicate]
