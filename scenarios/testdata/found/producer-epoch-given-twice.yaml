name: producer-epoch-given-twice
description: A coordinator loses its log and hands out a producer epoch again, so a leader takes a new batch for a retry.
duration: 17s
seed: 8344
cluster:
  brokers: 1
  controllers: 3
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "900"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "1"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "300"
    transaction.state.log.num.partitions: "1"
    transaction.version: "2"
network:
  latency: 2ms
topics:
  - name: orders
    partitions: 2
    replication: 1
    config:
      segment.ms: "500"
  - name: invoices
    partitions: 1
    replication: 1
producers:
  - name: shop
    topic: orders
    rate: 10.0
    size: 20
    transaction: {records: 3}
    config:
      delivery.timeout.ms: "600"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
      transaction.timeout.ms: "3600"
  - name: till
    topic: orders
    rate: 5.0
    size: 20
    keys: 8
    config:
      acks: "0"
      delivery.timeout.ms: "10000"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: audit
    topic: orders
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
pipelines:
  - name: billing
    count: 2
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 40ms
    config:
      default.api.timeout.ms: "5000"
      delivery.timeout.ms: "10000"
      heartbeat.interval.ms: "300"
      max.block.ms: "2000"
      max.poll.interval.ms: "1800"
      max.poll.records: "7"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "1200"
      session.timeout.ms: "900"
      transaction.timeout.ms: "3600"
faults:
  - {at: 1.376s, every: 2.015s, kill: leader(orders/0), for: 36ms}
  - {at: 3.77s, isolate: shop-1, for: 295ms}
  - {at: 7.338s, power-loss: leader(orders/0), for: 104ms}
  - {at: 15.06s, power-loss: controllers, for: 294ms}
  - {"on": controller-elected, nth: 3, after: 2ms, pause: shop-1, for: 720ms}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
