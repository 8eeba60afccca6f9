# reaches: not-linearizable by more crashes than min.insync.replicas=2 tolerates
description: A producer is given an epoch again, and its record passes for a retry of one that was never answered.
duration: 13s
seed: 744000005352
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
    min.insync.replicas: "2"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "200"
    replica.fetch.max.bytes: "300"
    replica.lag.time.max.ms: "600"
    transaction.state.log.num.partitions: "1"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
topics:
  - name: orders
    replication: 3
  - name: invoices
    partitions: 2
    replication: 3
producers:
  - name: shop
    topic: orders
    rate: 10.0
    size: 20
    keys: 8
    transaction: {records: 1, aborts: 0.5}
    config:
      delivery.timeout.ms: "1200"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: audit
    topic: orders
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
pipelines:
  - name: billing
    count: 2
    from: orders
    to: invoices
    guarantee: at-least-once
    processing: 5ms
    config:
      metadata.max.age.ms: "2000"
faults:
  - {at: 3.128s, every: 2.726s, kill: leader(invoices/1), for: 1.001s}
  - {at: 4.25s, pause: shop-1, for: 64ms}
  - {at: 5.487s, isolate: broker-2, for: 346ms}
  - {at: 5.832s, kill: broker-2, for: 865ms}
  - {at: 7.9s, delay: broker-2, one-way: true, by: 700ms, api: Fetch}
  - {at: 8.6s, power-loss: leader(__transaction_state/0), for: 1s}
  - {at: 10.634s, kill: broker-2, for: 762ms}
allow: [fenced-commit, nonmonotonic-poll, inconsistent-offsets, lost-write, not-linearizable]
