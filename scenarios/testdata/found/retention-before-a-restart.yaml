# reaches: unseen by retention
name: retention-before-a-restart
description: A member that comes back after retention has passed its commit skips records that the final read had seen.
duration: 15s
seed: 2535
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.socket.timeout.ms: 750
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    eligible.leader.replicas.version: "0"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "2250"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.flush.scheduler.interval.ms: "200"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "1500"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "200"
    replica.fetch.max.bytes: "300"
    replica.high.watermark.checkpoint.interval.ms: "500"
    replica.lag.time.max.ms: "4500"
    replica.socket.timeout.ms: "3000"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 2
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
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1500"
consumers:
  - name: billing
    count: 1
    group: billing
    processing: 40ms
    config:
      auto.commit.interval.ms: "1000"
      default.api.timeout.ms: "5000"
      heartbeat.interval.ms: "750"
      max.poll.interval.ms: "4500"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
      session.timeout.ms: "2250"
faults:
  - {at: 520ms, isolate: broker-1, from: controllers, for: 3.82s}
  - {at: 573ms, kill: broker-1, for: 5.979s}
  - {at: 2.096s, every: 2.6s, kill: leader(orders/0), for: 1.247s}
  - {at: 8.23s, kill: billing-1, for: 303ms}
  - {at: 8.232s, stop: billing-1, for: 6.212s}
  - {at: 14.49s, kill: broker-1, for: 243ms}
  - {at: 14.706s, isolate: billing-1, for: 155ms}
  - {"on": leader-elected, nth: 2, after: 1ms, kill: broker-1, for: 1.743s}
  - {"on": leader-elected, nth: 2, after: 1.761s, isolate: broker-1, for: 197ms}
  - {"on": leader-elected, nth: 3, isolate: billing-1, for: 203ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
