name: stale-leader-commits-outside-the-elr
description: A leader with stale metadata commits on a replica that an earlier crash made ineligible.
duration: 11s
seed: 5586
cluster:
  brokers: 2
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.quorum.election.timeout.ms: "250"
    controller.quorum.fetch.timeout.ms: "500"
    controller.quorum.request.timeout.ms: "500"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "200"
    replica.fetch.max.bytes: "300"
    replica.high.watermark.checkpoint.interval.ms: "500"
    replica.lag.time.max.ms: "1000"
    replica.socket.timeout.ms: "2000"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 2
    replication: 2
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "4000"
      max.block.ms: "2000"
      max.in.flight.requests.per.connection: "1"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
consumers:
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
faults:
  - {at: 1.554s, every: 2.895s, power-loss: leader(orders/0), for: 415ms}
  - {at: 1.555s, power-loss: leader(orders/0), for: 1.835s}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
