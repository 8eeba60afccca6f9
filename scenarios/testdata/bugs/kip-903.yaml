duration: 5s
seed: 101914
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
    offsets.topic.num.partitions: "1"
    replica.fetch.max.bytes: "300"
  bugs: [kip-903]
topics:
  - name: orders
    replication: 2
consumers:
  - name: billing
    count: 1
    group: billing
    config:
      enable.auto.commit: "false"
faults:
  - {every: 983ms, wipe: broker-3, for: 33ms}
  - {at: 0s, delay: broker-3, by: 32ms}
  - {at: 0s, delay: brokers, by: 1.6s, api: AlterPartition}
