name: quorum-loss
description: With two of three controllers down, writes go on until a broker dies, and then stall because no ISR or leader can change.
duration: 40s
cluster:
  brokers: 3
  controllers: 3
  config:
    min.insync.replicas: 2
    broker.session.timeout.ms: 4000
    broker.heartbeat.interval.ms: 1000
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 10}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 2s, kill: [controller-1, controller-2], for: 28s}
  - {at: 8s, kill: broker-3, for: 8s}
  - {at: 20s, kill: broker-1, for: 10s}
