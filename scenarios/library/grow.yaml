name: grow
description: A fourth broker joins and takes over a partition, whose leader dies in the middle of the move. Nothing is lost or repeated.
duration: 35s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 20, size: 1000}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 2s, start: broker-4}
  # A slow link keeps the move going for long enough to be interrupted.
  - {at: 11s, delay: broker-4, from: broker-1, by: 3s, for: 3s}
  - {at: 12s, reassign: orders/0, to: [4, 2, 3]}
  - {at: 13s, kill: leader(orders/0), for: 15s}
