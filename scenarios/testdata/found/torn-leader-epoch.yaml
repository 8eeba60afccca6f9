# reaches: recovery-cuts-damaged-tail
description: A power loss tears only the leader epoch of a batch, which no checksum covers.
duration: 8s
seed: 726000002438
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    group.initial.rebalance.delay.ms: "0"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.topic.num.partitions: "2"
topics:
  - name: orders
    replication: 3
    config:
      retention.ms: "6000"
      segment.ms: "500"
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
    config:
      request.timeout.ms: "1200"
consumers:
  - name: billing
    count: 1
    group: billing
faults:
  - {at: 2s, isolate: broker-3, for: 1.7s}
  - {at: 2.8s, isolate: broker-2, for: 1.2s}
  - {at: 3.17s, stop: broker-1, for: 367ms}
  - {at: 5.9s, power-loss: broker-3}
  - {at: 6.7s, stop: broker-2}
  - {at: 7.3s, power-loss: broker-1}
