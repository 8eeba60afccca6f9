name: borrowed
description: A leader is moved and a broker is killed, in a topic and a group with names that the cluster has already.
duration: 6s
cluster:
  config:
    min.insync.replicas: 2
topics:
  - {name: orders, replicas: [[1, 2, 3], [2, 3, 1]]}
producers:
  - {name: shop, rate: 20, keys: 10}
consumers:
  - {name: billing, group: billing}
faults:
  - {at: 0s, reassign: orders/1, to: [3, 2, 1]}
  - {at: 100ms, elect: preferred}
  - {at: 2s, kill: leader(orders/0), for: 3s}
allow: [redelivery]
