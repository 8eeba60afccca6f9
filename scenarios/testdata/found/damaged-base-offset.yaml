name: damaged-base-offset
description: A flipped byte in the offset of a batch makes a read pass over it.
duration: 10s
seed: 14610
cluster:
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "20"
    replica.high.watermark.checkpoint.interval.ms: "500"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 2
    replication: 3
    config:
      retention.ms: "6000"
      segment.ms: "500"
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
    config:
      acks: "1"
      delivery.timeout.ms: "10000"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 4.949s, isolate: broker-3, from: broker-3, for: 134ms}
  - {at: 6.797s, kill: active-controller, for: 30ms}
  - {at: 8.334s, corrupt: broker-3}
  - {"on": isr-proposed, nth: 2, isolate: broker-3, from: leader(orders/0), one-way: true, for: 60ms}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
