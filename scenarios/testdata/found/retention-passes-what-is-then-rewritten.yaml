# reaches: poll-skip by retention
description: Retention takes a record that nobody saw, and an unclean election then gives its offset to another.
duration: 6s
seed: 742000019856
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  ids: [0, 7]
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.socket.timeout.ms: 750
    controlled.shutdown.enable: "false"
    group.initial.rebalance.delay.ms: "0"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    replication: 2
    config:
      retention.ms: "2000"
      segment.ms: "500"
producers:
  - name: shop
    rate: 8.0
    config:
      acks: "0"
consumers:
  - name: billing
    count: 1
    group: billing
    config:
      auto.offset.reset: latest
faults:
  - {at: 1.7s, stop: broker-7}
  - {at: 2.858s, kill: broker-0, for: 1.606s}
  - {at: 5.9s, stop: broker-0}
allow: [poll-skip, lost-write, nonmonotonic-poll, not-linearizable, lost-commit]
