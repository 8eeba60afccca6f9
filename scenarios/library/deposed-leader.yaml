name: deposed-leader
description: A leader that cannot reach the controller is replaced without knowing it, and every acks=1 write that it takes from then on is lost.
duration: 20s
cluster:
  brokers: 3
  controllers: 1
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 10, config: {acks: 1, enable.idempotence: false}}
consumers:
  - {name: audit, topic: orders}
faults:
  # Clients and followers still reach it. Its session ends about 9 s later.
  - {at: 2s, isolate: broker-1, from: controllers, for: 15s}
expect: [lost-write]
allow: [inconsistent-offsets, duplicate, nonmonotonic-send]
