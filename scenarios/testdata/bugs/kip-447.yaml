duration: 1s
seed: 4
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  config:
    group.initial.rebalance.delay.ms: "0"
    offsets.topic.num.partitions: "1"
  bugs: [kip-447]
topics:
  - name: orders
    replication: 2
  - name: invoices
    replication: 2
producers:
  - name: shop
    topic: orders
    rate: 10.0
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 5ms
