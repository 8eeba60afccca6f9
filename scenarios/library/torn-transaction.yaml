name: torn-transaction
description: A request to commit is held up, and its retry succeeds. It then arrives during a later transaction, and commits part of that.
duration: 30s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    transaction.version: 1
    transaction.state.log.num.partitions: 1
topics:
  # With many partitions, the record after the late request usually goes to a new one, and so opens a new transaction.
  - {name: orders, partitions: 12, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 10, keys: 100, transaction: {records: 10}, config: {request.timeout.ms: 1000}}
consumers:
  - {name: audit, topic: orders, config: {isolation.level: read_committed}}
faults:
  - {every: 3s, delay: shop, api: EndTxn, count: 1, by: 2200ms}
expect: [torn-transaction]
allow: [aborted-read, lost-write]
