name: disk-full
description: A leader's disk fills up. It halts rather than acknowledge what it cannot store, and another replica takes over.
duration: 35s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, partitions: 1, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 50, size: 100}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 5s, disk-full: leader(orders/0), for: 15s}
