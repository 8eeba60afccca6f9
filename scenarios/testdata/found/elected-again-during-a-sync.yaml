# reaches: leads-while-syncing
description: A leader is fenced and elected again while it syncs an append, which must not count as committed until the sync ends.
duration: 4s
seed: 53000006468
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 1
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.socket.timeout.ms: 500
    log.flush.interval.messages: "1"
topics:
  - name: orders
    partitions: 2
    replication: 1
producers:
  - name: shop
    topic: orders
    rate: 10.0
faults:
  - {at: 2.904s, every: 1.694s, pause: broker-1, for: 811ms}
  - {at: 3.3s, disk-slow: broker-1, by: 100ms}
