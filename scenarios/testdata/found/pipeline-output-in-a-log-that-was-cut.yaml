# reaches: not-linearizable by more crashes than min.insync.replicas=1 tolerates
description: A pipeline's transactional output stands in a log that is lost, and later output takes its offsets.
duration: 12s
seed: 10225
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.socket.timeout.ms: 500
    controller.quorum.election.timeout.ms: "250"
    controller.quorum.fetch.timeout.ms: "500"
    controller.quorum.request.timeout.ms: "500"
    eligible.leader.replicas.version: "0"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "1500"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "1000"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "3000"
    replica.socket.timeout.ms: "2000"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "500"
    transaction.state.log.num.partitions: "1"
    transaction.version: "1"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 1
    replication: 1
  - name: invoices
    partitions: 1
    replication: 1
producers:
  - name: shop
    topic: orders
    rate: 10.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1000"
consumers:
  - name: audit
    topic: invoices
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 5ms
    config:
      default.api.timeout.ms: "5000"
      delivery.timeout.ms: "10000"
      heartbeat.interval.ms: "500"
      max.block.ms: "2000"
      max.poll.interval.ms: "3000"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "2000"
      session.timeout.ms: "1500"
      transaction.timeout.ms: "3000"
faults:
  - {at: 963ms, delay: billing-1, one-way: true, by: 4.705s, api: EndTxn}
  - {at: 967ms, elect: preferred}
  - {"on": group-rebalanced, after: 231ms, power-loss: leader(invoices/0), for: 4.672s}
  - {"on": log-truncated, nth: 3, after: 730ms, stop: broker-2, for: 1.048s}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
