# reaches: elected-unclean
description: A deposed leader takes the sentinel and serves the whole final read, so a consumer waits for a record that the partition has lost.
duration: 7s
seed: 727000008599
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  ids: [0, 7]
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    controller.quorum.request.timeout.ms: "300"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 3
    replication: 2
producers:
  - name: shop
    rate: 8.0
    transaction: {records: 1}
    config:
      max.block.ms: "2000"
consumers:
  - name: audit
faults:
  - {at: 3.8s, kill: broker-0, for: 200ms}
  - {at: 3.8s, delay: broker-0, by: 44ms}
  - {at: 4.5s, delay: broker-7, by: 300ms}
allow: [nonmonotonic-poll]
