name: static-member-fenced-by-its-own-join
description: A join that a static member gave up on arrives late, and replaces it.
duration: 17s
seed: 870
cluster:
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "2250"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "3"
    offsets.commit.timeout.ms: "1500"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "1500"
    replica.socket.timeout.ms: "3000"
topics:
  - name: orders
    partitions: 1
    replication: 3
producers:
  - name: shop
    rate: 5.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "3000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1500"
consumers:
  - name: billing
    count: 1
    group: billing
    processing: 5ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.instance.id: static
      heartbeat.interval.ms: "750"
      max.poll.interval.ms: "4500"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
      session.timeout.ms: "2250"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
faults:
  - {at: 37ms, delay: active-controller, from: controllers, by: 25ms, for: 581ms}
  - {at: 3.43s, every: 2.568s, stop: active-controller, for: 210ms}
  - {at: 4.424s, delay: leader(orders/0), from: brokers, by: 31ms}
  - {at: 10.905s, stop: followers(orders/0), for: 98ms}
  - {"on": became-leader, after: 727ms, wipe: leader(orders/0), for: 4.699s}
  - {"on": broker-registered, after: 1ms, delay: broker-2, one-way: true, by: 267ms, api: Fetch, for: 139ms}
  - {"on": broker-registered, after: 3ms, isolate: leader(orders/0), from: brokers, for: 2.756s}
  - {"on": group-rebalanced, nth: 2, pause: leader(orders/0), for: 190ms}
  - {"on": log-truncated, nth: 3, after: 1ms, stop: broker-2, for: 176ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
