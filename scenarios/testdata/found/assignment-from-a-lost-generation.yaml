name: assignment-from-a-lost-generation
description: A member acts on its assignment only after every broker was wiped and another member has begun the group again.
duration: 14s
seed: 3485
cluster:
  brokers: 2
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "1200"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    metadata.log.max.record.bytes.between.snapshots: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "800"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "800"
    replica.socket.timeout.ms: "1600"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "400"
    transaction.state.log.num.partitions: "1"
    transaction.version: "1"
topics:
  - name: orders
    partitions: 3
    replication: 2
  - name: invoices
    partitions: 2
    replication: 2
producers:
  - name: shop
    topic: orders
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "3200"
      linger.ms: "250"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
consumers:
  - name: audit
    topic: orders
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
pipelines:
  - name: billing
    count: 2
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 5ms
    config:
      default.api.timeout.ms: "5000"
      delivery.timeout.ms: "3200"
      heartbeat.interval.ms: "400"
      max.block.ms: "2000"
      max.poll.interval.ms: "2400"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "1600"
      session.timeout.ms: "1200"
      transaction.timeout.ms: "800"
faults:
  - {at: 1.051s, wipe: coordinator(billing), for: 291ms}
  - {at: 1.175s, isolate: broker-2, from: controllers, for: 2.814s}
  - {at: 1.284s, every: 2.835s, delay: broker-2, from: broker-2, by: 24ms, for: 2.835s}
  - {at: 2.712s, every: 3.561s, drop-response: brokers, api: WriteTxnMarkers, count: 1, for: 235ms}
  - {at: 7.867s, drop-response: brokers, api: WriteTxnMarkers, count: 3, for: 789ms}
  - {at: 8.704s, wipe: broker-2, for: 90ms}
  - {at: 10.42s, isolate: broker-2, from: brokers, one-way: true, for: 1.055s}
  - {at: 10.423s, stop: billing-1, for: 809ms}
  - {"on": coordinator-loaded, rebalance: billing, for: 169ms}
  - {"on": group-rebalanced, nth: 2, after: 1ms, wipe: brokers, for: 1.837s}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
