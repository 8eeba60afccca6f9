# reaches: stuck by a damaged leader epoch
description: A follower recovers a batch whose leader epoch was damaged, and never returns to the ISR.
duration: 2s
seed: 745000047271
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  config:
    group.initial.rebalance.delay.ms: "0"
    log.flush.interval.messages: "1"
    transaction.state.log.num.partitions: "1"
topics:
  - name: orders
    replication: 2
  - name: invoices
    partitions: 2
    replication: 2
producers:
  - name: shop
    topic: orders
    rate: 10.0
    size: 20
    keys: 8
    config:
      linger.ms: "250"
  - name: till
    topic: orders
    rate: 8.0
    size: 20
    keys: 8
pipelines:
  - name: billing
    count: 2
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 40ms
faults:
  - {at: 1.806s, isolate: broker-1}
  - {at: 1.9s, kill: broker-1}
  - {at: 1.9s, corrupt: broker-1}
allow: [unseen, stuck]
