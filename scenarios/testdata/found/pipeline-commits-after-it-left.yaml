# reaches: offsets of a member that had left, refused in its transaction
description: A member that has left its group finds records in its buffer while the coordinator is down, and must not commit their output.
duration: 10s
seed: 918273657946
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
network:
  latency: 2ms
topics:
  - name: orders
    partitions: 2
    replication: 3
  - name: invoices
    replication: 3
producers:
  - name: shop
    topic: orders
    rate: 10.0
    size: 20
    keys: 8
    transaction: {records: 3}
pipelines:
  - name: billing
    count: 2
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 5ms
    config:
      max.poll.interval.ms: "800"
faults:
  - {at: 900ms, every: 1.3s, drop-response: billing-1, api: EndTxn}
heal: majority
