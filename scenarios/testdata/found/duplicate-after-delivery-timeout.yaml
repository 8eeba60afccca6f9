name: duplicate-after-delivery-timeout
description: An idempotent producer renumbers its batches after one expires, while an old copy is still on its way.
duration: 14s
seed: 503
cluster:
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "200"
    replica.fetch.max.bytes: "300"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
    unclean.leader.election.enable: "true"
network:
  latency: 2ms
topics:
  - name: orders
    partitions: 1
    replication: 3
producers:
  - name: shop
    rate: 10.0
    size: 20
    config:
      delivery.timeout.ms: "600"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
consumers:
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 150ms, delay: leader(orders/0), by: 7ms}
  - {at: 263ms, delay: broker-3, from: clients, one-way: true, by: 99ms}
  - {at: 317ms, delay: leader(orders/0), from: clients, by: 24ms}
  - {at: 499ms, delay: followers(orders/0), from: controllers, one-way: true, by: 37ms}
  - {at: 713ms, delay: followers(orders/0), from: brokers, by: 16ms}
  - {at: 1.426s, delay: broker-3, from: brokers, by: 75ms}
  - {at: 1.436s, start: broker-4}
  - {at: 2.854s, delay: follower(orders/0), one-way: true, by: 24ms}
  - {at: 10.075s, delay: follower(orders/0), by: 54ms, for: 1.252s}
  - {"on": controller-elected, nth: 3, delay: brokers, from: clients, by: 28ms, for: 113ms}
  - {"on": isr-expanded, start: broker-4}
  - {"on": leader-elected, nth: 2, delay: leader(orders/0), from: brokers, by: 21ms, for: 1.624s}
  - {"on": log-recovered, isolate: active-controller, from: controllers, for: 469ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
