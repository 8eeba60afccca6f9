# reaches: an assignment from a new coordinator, in the same epoch
description: A member's idle connection ends, and its next coordinator holds it to own a partition that the last had not given it.
duration: 14s
seed: 740000019421
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  ids: [0, 7]
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    eligible.leader.replicas.version: "0"
    group.consumer.heartbeat.interval.ms: "400"
    group.consumer.min.heartbeat.interval.ms: "400"
    group.consumer.min.session.timeout.ms: "1200"
    group.consumer.session.timeout.ms: "1200"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "1"
    offsets.commit.timeout.ms: "800"
    offsets.retention.check.interval.ms: "200"
    offsets.retention.minutes: "1"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "800"
    replica.socket.timeout.ms: "1600"
    unclean.leader.election.enable: "true"
network:
  latency: 2ms
topics:
  - name: orders
    partitions: 1
    replication: 2
    config:
      compression.type: lz4
producers:
  - name: shop
    rate: 8.0
    size: 20
    keys: 8
    config:
      compression.type: lz4
      delivery.timeout.ms: "3200"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
consumers:
  - name: billing
    count: 2
    group: billing
    processing: 5ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.protocol: consumer
      max.poll.interval.ms: "2400"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
faults:
  - {at: 2.786s, stop: follower(orders/0), for: 643ms}
  - {at: 3.428s, kill: leader(orders/0), for: 1.286s}
  - {at: 4.714s, stop: leader(orders/0), for: 1.286s}
  - {at: 4.78s, pause: [billing-1, billing-2], for: 2.464s}
  - {at: 6s, stop: leader(orders/0), for: 1.286s}
  - {at: 6.479s, clock-jump: coordinator(billing), by: 40s, for: 1.051s}
  - {at: 7.286s, kill: leader(orders/0), for: 1.286s}
  - {at: 8.572s, stop: leader(orders/0), for: 1.286s}
  - {at: 8.986s, isolate: leader(orders/0), from: clients, for: 299ms}
allow: [lost-write, inconsistent-offsets, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit]
