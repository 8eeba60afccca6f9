# reaches: a sentinel that was lost below the end of the log
description: A deposed leader acknowledges the lab's sentinel at an offset that its successor's log has long passed.
duration: 11s
seed: 750000020984
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    controller.quorum.request.timeout.ms: "400"
    replica.lag.time.max.ms: "800"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    partitions: 2
    replication: 3
  - name: invoices
    replication: 3
producers:
  - name: till
    topic: orders
    rate: 8.0
    size: 20
    keys: 8
    config:
      acks: "1"
      metadata.max.age.ms: "2000"
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: at-least-once
faults:
  - {at: 2.7s, every: 2.8s, delay: broker-1, from: brokers, by: 300ms}
  - {at: 5.3s, delay: broker-1, by: 200ms}
allow: [lost-write, inconsistent-offsets, nonmonotonic-poll, not-linearizable]
