name: wiped-leader
description: A leader comes back at once with an empty disk. The controller hears of that and replaces it, without waiting for its session to end.
duration: 18s
cluster: {brokers: 3, controllers: 1, config: {min.insync.replicas: 2}}
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, rate: 20}
faults:
  - {at: 3s, wipe: broker-1, for: 100ms}
