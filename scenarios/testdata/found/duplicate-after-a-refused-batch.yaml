# reaches: duplicate by a refused batch
description: A broker refuses a producer's later batch, and the producer sends an earlier one again under a new epoch.
duration: 4s
cluster: {brokers: 3, controllers: 1}
topics: [{name: orders, replicas: [[1, 2, 3]]}]
producers: [{name: shop, rate: 10}]
faults:
  - {at: 950ms, pause: broker-3, for: 1s}
  - {at: 1050ms, error: broker-1, api: Produce, code: TOPIC_AUTHORIZATION_FAILED, count: 1}
  - {at: 1500ms, move-leader: orders/0, to: [2]}
allow: [duplicate]
