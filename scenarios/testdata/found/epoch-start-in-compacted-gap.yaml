# reaches: diverged-in-shared-epoch
description: Compaction removes the first record of an epoch, and a recovery must not take the epoch to begin later, or followers keep what it replaced.
duration: 11s
seed: 728000001338
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    controller.quorum.request.timeout.ms: "300"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    transaction.version: "1"
network:
  latency: 2ms
topics:
  - name: orders
    partitions: 3
    replication: 3
    config:
      cleanup.policy: compact
      segment.ms: "500"
  - name: invoices
    replication: 3
producers:
  - name: shop
    topic: orders
    rate: 10.0
    size: 20
    keys: 8
    config:
      metadata.max.age.ms: "2000"
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
faults:
  - {at: 1.991s, every: 2.215s, stop: leader(invoices/0), for: 2.215s}
  - {at: 2.061s, every: 2.1s, power-loss: leader(invoices/0), for: 164ms}
  - {at: 2.2s, every: 1s, stop: broker-2}
heal: majority
allow: [lost-write, inconsistent-offsets, not-linearizable]
