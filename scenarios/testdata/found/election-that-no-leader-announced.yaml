# reaches: an election that no active controller announced
# reaches: lost-write by an unclean election on request
description: The active controller decides on an unclean election, and dies before it hears that the others have stored it.
duration: 30s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 2, controllers: 3}
topics: [{name: orders, replicas: [[1, 2]]}]
producers: [{name: shop, rate: 2}]
faults:
  - {at: 1s, stop: broker-2, for: 4s}
  - {at: 4s, stop: broker-1}
  - {at: 9s, delay: controllers, from: active-controller, by: 1s, one-way: true, for: 2s}
  - {at: 9100ms, elect: unclean}
  - {at: 9600ms, kill: active-controller}
allow: [lost-write, inconsistent-offsets, not-linearizable]
