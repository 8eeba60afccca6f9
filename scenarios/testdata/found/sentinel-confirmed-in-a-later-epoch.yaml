# reaches: a sentinel that a later leader confirmed
description: A sentinel is written in one epoch, and acknowledged to a retry in the next.
duration: 4s
cluster: {start-time: 5s, recovery-time: {}, request-time: 0s, brokers: 3, controllers: 1, config: {leader.imbalance.check.interval.seconds: 8}}
topics: [{name: orders, replicas: [[1, 2, 3]]}]
producers: [{name: shop, rate: 1, config: {acks: 1}}]
consumers: [{name: audit}]
faults:
  - {at: 500ms, stop: broker-1, for: 1s}
  - {at: 3500ms, kill: broker-3}
