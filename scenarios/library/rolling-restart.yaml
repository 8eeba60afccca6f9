name: rolling-restart
description: Each broker in turn stops gracefully and comes back. Leaders are handed over first, so nothing is lost and writes barely pause.
duration: 45s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, replicas: [[1, 2, 3], [2, 3, 1], [3, 1, 2]]}
producers:
  - {name: shop, topic: orders, rate: 60, size: 100, keys: 1000}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 2s, stop: broker-1, for: 2s}
  - {at: 15s, stop: broker-2, for: 2s}
  - {at: 28s, stop: broker-3, for: 2s}
  - {at: 42s, elect: preferred}
