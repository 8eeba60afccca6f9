# reaches: unseen by retention
name: retention-after-the-final-read
description: Retention goes on after the final read, and a slow group skips records that the read had seen.
duration: 15s
seed: 111
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 3
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "1200"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "1"
    offsets.commit.timeout.ms: "800"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "2400"
    replica.socket.timeout.ms: "1600"
topics:
  - name: orders
    partitions: 3
    replication: 3
    config:
      retention.ms: "6000"
      segment.ms: "2000"
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    config:
      acks: "0"
      delivery.timeout.ms: "10000"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "800"
  - name: till
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "3200"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
consumers:
  - name: billing
    count: 2
    group: billing
    processing: 40ms
    config:
      auto.commit.interval.ms: "1000"
      default.api.timeout.ms: "5000"
      heartbeat.interval.ms: "400"
      max.poll.interval.ms: "2400"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "1600"
      session.timeout.ms: "1200"
faults:
  - {at: 1.118s, every: 1.732s, kill: billing-1, for: 161ms}
  - {at: 1.346s, every: 1.124s, stop: billing-1, for: 843ms}
  - {at: 2.117s, every: 1.091s, pause: billing-1, for: 810ms}
  - {at: 2.889s, delay: broker-2, from: brokers, by: 63ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
