duration: 1s
seed: 4
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 1
  config:
    group.initial.rebalance.delay.ms: "0"
  bugs: [read-past-lso]
topics:
  - name: orders
    replication: 1
  - name: invoices
    replication: 1
producers:
  - name: shop
    topic: orders
    rate: 10.0
    transaction: {records: 1}
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
