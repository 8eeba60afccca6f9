name: crash
description: The leader is killed and stays down. Nothing is lost.
duration: 5s
cluster:
  config:
    min.insync.replicas: 2
    broker.session.timeout.ms: 3000
    broker.heartbeat.interval.ms: 300
topics:
  - {name: orders}
producers:
  - {name: shop, rate: 20}
consumers:
  - {name: audit}
faults:
  - {at: 2s, kill: leader(orders/0)}
