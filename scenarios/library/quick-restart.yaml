name: quick-restart
description: A follower is killed and started again at once. It fetches before it may register, so writes resume before its old session has ended.
duration: 18s
cluster: {brokers: 3, controllers: 1, config: {min.insync.replicas: 2}}
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, rate: 20}
faults:
  - {at: 3s, kill: broker-3, for: 100ms}
