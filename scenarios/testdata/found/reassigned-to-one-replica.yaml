# reaches: lost-write by more crashes than min.insync.replicas=1 tolerates
name: reassigned-to-one-replica
description: A reassignment to one replica lowers min.insync.replicas, so one wipe loses records.
duration: 12s
seed: 2640
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "1800"
    replica.socket.timeout.ms: "1200"
topics:
  - name: orders
    partitions: 3
    replication: 2
    config:
      cleanup.policy: compact
      segment.ms: "2000"
producers:
  - name: shop
    rate: 5.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "1200"
      max.block.ms: "2000"
      max.in.flight.requests.per.connection: "1"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 597ms, every: 955ms, reassign: orders/1, to: [1]}
  - {at: 699ms, wipe: broker-1, for: 376ms}
  - {at: 3.616s, reassign: orders/1, to: [1, 2]}
  - {at: 7.579s, wipe: broker-1, for: 451ms}
  - {at: 7.606s, reassign: orders/1, to: [3, 2]}
  - {at: 7.612s, reassign: orders/1, to: [1]}
  - {"on": isr-proposed, nth: 2, reassign: orders/1, to: [1, 3, 2]}
  - {"on": log-recovered, after: 1ms, reassign: orders/1, to: [2, 3]}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
