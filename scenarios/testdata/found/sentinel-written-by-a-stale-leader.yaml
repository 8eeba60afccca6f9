# reaches: a sentinel that a leader wrote in an older epoch
description: A sentinel is written in an epoch older than its producer believed.
duration: 3s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 3, controllers: 1, config: {controller.quorum.request.timeout.ms: 10000, controller.quorum.fetch.timeout.ms: 10000}}
topics: [{name: orders, replicas: [[3, 2]]}]
producers: [{name: shop, rate: 1}]
consumers: [{name: audit}]
faults:
  - {at: 2s, delay: controllers, from: broker-3, by: 5s, one-way: true}
  - {at: 2500ms, reassign: orders/0, to: [3]}
