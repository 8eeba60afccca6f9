name: healthy
description: No faults, and every kind of client.
duration: 10s
topics:
  - {name: orders, partitions: 4, replication: 3}
  - {name: clicks, partitions: 2, replication: 3}
producers:
  - {name: shop, count: 2, topic: orders, rate: 50, size: 100, keys: 100}
  - {name: web, topic: clicks, rate: 50, config: {acks: 1, enable.idempotence: false}}
consumers:
  - {name: audit, topic: orders}
  - {name: billing, count: 2, topic: orders, group: billing}
  - {name: stats, count: 2, topic: clicks, group: stats, config: {group.protocol: consumer}}
