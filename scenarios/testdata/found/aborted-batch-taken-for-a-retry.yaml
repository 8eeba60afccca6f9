name: aborted-batch-taken-for-a-retry
description: Under the older transaction protocol, a last known leader repeats a producer epoch, and a new batch is acknowledged at the offsets of an aborted one.
duration: 18s
seed: 336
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
    metadata.log.max.record.bytes.between.snapshots: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "1800"
    replica.socket.timeout.ms: "1200"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "300"
    transaction.state.log.num.partitions: "2"
    transaction.version: "1"
topics:
  - name: orders
    partitions: 1
    replication: 3
producers:
  - name: shop
    rate: 10.0
    size: 20
    transaction: {records: 3, aborts: 0.5}
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      max.in.flight.requests.per.connection: "1"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
      transaction.timeout.ms: "1800"
consumers:
  - name: audit
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 556ms, every: 2.182s, power-loss: followers(orders/0), for: 127ms}
  - {at: 1.671s, every: 1.938s, kill: leader(orders/0), for: 1.032s}
  - {at: 6.021s, delay: leader(orders/0), from: leader(orders/0), one-way: true, by: 40ms}
  - {"on": leader-elected, nth: 2, kill: broker-1, for: 72ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
