description: The leader moves just as the old one falls silent to the consumer, for 60 s.
duration: 80s
cluster: {controllers: 1, config: {min.insync.replicas: 2}}
topics: [{name: orders, partitions: 1, replication: 3}]
services: [{name: app, count: 1, reads: orders, group: hunt, rate: 10}]
faults:
  - {at: 10s, isolate: leader(orders/0), from: app-1, for: 60s}
  - {at: 10.1s, move-leader: orders/0}
