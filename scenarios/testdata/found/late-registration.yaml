# reaches: stuck by a late registration
description: A registration from a broker's earlier life arrives while it is fenced, and displaces it.
duration: 60s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, controllers: 1}
topics: [{name: orders, replication: 1}]
producers: [{name: shop, rate: 1}]
faults:
  - {at: 1s, kill: broker-1, for: 11s}
  - {at: 2s, delay: broker-1, by: 30s, api: BrokerRegistration, count: 1, one-way: true}
  - {at: 13s, kill: broker-1, for: 1s}
  - {at: 25s, pause: broker-1, for: 25s}
allow: [stuck]
