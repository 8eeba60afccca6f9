# reaches: torn-transaction by more crashes than min.insync.replicas=2 tolerates
description: A coordinator forgets a transaction that never asked to end, and gives its producer epoch to a later one.
duration: 8s
seed: 738000000459
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    controller.quorum.fetch.timeout.ms: "300"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "900"
    offsets.topic.num.partitions: "1"
    replica.lag.time.max.ms: "600"
    transaction.state.log.num.partitions: "2"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 3
    replication: 3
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
      enable.idempotence: "false"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 40ms
    config:
      heartbeat.interval.ms: "300"
      max.block.ms: "2000"
      max.poll.records: "7"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
      session.timeout.ms: "900"
faults:
  - {at: 2.972s, power-loss: follower(orders/1), for: 1.197s}
  - {at: 3.716s, kill: follower(orders/1), for: 387ms}
  - {at: 4s, power-loss: broker-2, for: 1s}
  - {at: 6.9s, isolate: follower(orders/1)}
  - {at: 7.7s, stop: broker-2}
allow: [unseen, torn-transaction, lost-write, duplicate, inconsistent-offsets, aborted-read, nonmonotonic-send, nonmonotonic-poll, not-linearizable, lost-commit, fenced-commit]
