name: late-leave
description: A leave that got no answer arrives after its member has joined again.
duration: 16s
seed: 2300
cluster:
  brokers: 5
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.quorum.election.timeout.ms: "250"
    controller.quorum.fetch.timeout.ms: "500"
    controller.quorum.request.timeout.ms: "500"
    group.consumer.heartbeat.interval.ms: "500"
    group.consumer.min.heartbeat.interval.ms: "500"
    group.consumer.min.session.timeout.ms: "4000"
    group.consumer.session.timeout.ms: "4000"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "1000"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "3000"
    replica.socket.timeout.ms: "2000"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 3
    replication: 3
    config:
      segment.ms: "2000"
producers:
  - name: shop
    rate: 5.0
    size: 20
    config:
      delivery.timeout.ms: "2000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1000"
  - name: till
    rate: 10.0
    size: 20
    config:
      acks: all
      delivery.timeout.ms: "2000"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1000"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 40ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.protocol: consumer
      max.poll.interval.ms: "1000"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
faults:
  - {at: 361ms, every: 1.356s, isolate: leader(orders/1), from: controllers, for: 903ms}
  - {at: 565ms, every: 1.078s, isolate: leader(orders/1), from: brokers, for: 1.078s}
  - {at: 2.369s, delay: leader(orders/1), from: brokers, by: 25ms}
  - {at: 2.486s, delay: followers(orders/1), from: brokers, by: 89ms}
  - {at: 4.698s, delay: broker-3, from: leader(orders/1), by: 73ms}
  - {"on": became-leader, nth: 3, after: 1ms, rebalance: billing, for: 59ms}
  - {"on": became-leader, nth: 3, after: 2.036s, stop: billing-3, for: 1.069s}
  - {"on": group-rebalanced, nth: 2, after: 1ms, isolate: leader(orders/1), from: clients, for: 949ms}
  - {"on": log-recovered, nth: 2, after: 1ms, rebalance: billing, for: 2.202s}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
