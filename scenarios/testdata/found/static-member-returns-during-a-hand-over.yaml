name: static-member-returns-during-a-hand-over
description: A static member loses a partition that a cooperative rebalance was moving, and nobody is given it.
duration: 11s
seed: 18977
cluster:
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "2400"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.high.watermark.checkpoint.interval.ms: "500"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "300"
    transaction.state.log.num.partitions: "1"
    transaction.version: "2"
    unclean.leader.election.enable: "true"
network:
  latency: 2ms
topics:
  - name: orders
    partitions: 3
    replication: 1
    config:
      retention.ms: "6000"
      segment.ms: "2000"
  - name: invoices
    partitions: 2
    replication: 1
producers:
  - name: shop
    topic: orders
    rate: 5.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "600"
      linger.ms: "250"
      max.block.ms: "2000"
      max.in.flight.requests.per.connection: "1"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
  - name: till
    topic: orders
    rate: 10.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "600"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
pipelines:
  - name: billing
    count: 3
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 40ms
    config:
      default.api.timeout.ms: "5000"
      delivery.timeout.ms: "10000"
      group.instance.id: static
      heartbeat.interval.ms: "300"
      max.block.ms: "2000"
      max.poll.interval.ms: "600"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "1200"
      session.timeout.ms: "2400"
      transaction.timeout.ms: "1800"
faults:
  - {at: 1.099s, every: 1.178s, wipe: leader(invoices/1), for: 1.178s}
  - {at: 2.644s, pause: billing-2, for: 82ms}
  - {at: 7.494s, wipe: leader(invoices/1), for: 2.057s}
  - {at: 9.708s, delay: billing-1, one-way: true, by: 110ms, api: OffsetCommit, count: 3, for: 696ms}
  - {"on": log-truncated, wipe: leader(invoices/1), for: 520ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
