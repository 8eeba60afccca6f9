# reaches: nonmonotonic-poll by unclean.leader.election.enable=true
description: A member goes back after a truncation, and passes records as aborted under a marker that is then lost.
duration: 7s
seed: 786000004339
cluster:
  brokers: 3
  controllers: 3
  start-time: 0s
  recovery-time: {partition: 3ms, gib: 2s}
  request-time: 300us
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    offsets.topic.num.partitions: "1"
    transaction.state.log.num.partitions: "2"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    replication: 2
producers:
  - name: shop
    rate: 20.0
    size: 20
    transaction: {records: 8, aborts: 0.5}
    config:
      linger.ms: "250"
      request.timeout.ms: "300"
consumers:
  - name: billing
    count: 1
    group: billing
    config:
      isolation.level: read_committed
faults:
  - {at: 3.064s, stop: broker-2, for: 532ms}
  - {at: 3.6s, kill: broker-1, for: 1.1s}
  - {at: 4.7s, stop: broker-2, for: 1.1s}
  - {at: 5.7s, stop: broker-1, for: 1.1s}
  - {at: 6.8s, stop: broker-2}
allow: [lost-write, inconsistent-offsets, aborted-read, nonmonotonic-poll, not-linearizable, unseen, torn-transaction]
