name: transactions
description: Through the loss of each broker and of a producer, every transaction is seen whole or not at all.
duration: 60s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    transaction.state.log.num.partitions: 3
topics:
  - {name: orders, partitions: 3, replication: 3}
producers:
  - {name: shop, count: 2, topic: orders, rate: 20, keys: 100, transaction: {records: 8, aborts: 0.2}}
consumers:
  - {name: audit, topic: orders, config: {isolation.level: read_committed}}
faults:
  - {at: 3s, kill: broker-1, for: 12s}
  - {at: 20s, kill: broker-2, for: 12s}
  - {at: 37s, power-loss: broker-3, for: 12s}
  - {at: 54s, kill: shop-1, for: 2s}
