# reaches: double-ownership by a static member that missed a rebalance
description: A static member joins a generation that a deposed coordinator never stores, and its successor uses the same number without that member.
duration: 3s
seed: 729000004382
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    group.initial.rebalance.delay.ms: "300"
    offsets.commit.timeout.ms: "600"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 3
    replication: 3
producers:
  - name: shop
    count: 1
    rate: 8.0
    size: 20
    keys: 8
consumers:
  - name: billing
    count: 1
    group: billing
    config:
      group.instance.id: static
      heartbeat.interval.ms: "300"
      max.poll.interval.ms: "600"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
faults:
  - {at: 1s, rebalance: billing}
  - {at: 1.3s, isolate: broker-1, from: [brokers, controllers]}
allow: [double-ownership]
