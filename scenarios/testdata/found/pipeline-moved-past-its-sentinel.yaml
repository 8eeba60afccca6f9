# reaches: unseen by retention
description: Retention moves a pipeline past its input, and it must commit that position although it has read nothing.
duration: 15s
seed: 1194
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
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "900"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "1800"
    replica.socket.timeout.ms: "1200"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "300"
    transaction.state.log.num.partitions: "2"
    transaction.version: "2"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 3
    config:
      retention.ms: "2000"
      segment.ms: "500"
  - name: invoices
    partitions: 2
    replication: 3
producers:
  - name: shop
    topic: orders
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
  - name: till
    topic: orders
    rate: 10.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
consumers:
  - name: audit
    topic: invoices
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
pipelines:
  - name: billing
    count: 2
    from: orders
    to: invoices
    guarantee: at-least-once
    processing: 40ms
    config:
      default.api.timeout.ms: "5000"
      delivery.timeout.ms: "2400"
      heartbeat.interval.ms: "300"
      max.block.ms: "2000"
      max.poll.interval.ms: "1800"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
      session.timeout.ms: "900"
faults:
  - {at: 624ms, every: 1.158s, power-loss: coordinator(billing), for: 53ms}
  - {"on": isr-proposed, nth: 2, pause: billing-2, for: 726ms}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
