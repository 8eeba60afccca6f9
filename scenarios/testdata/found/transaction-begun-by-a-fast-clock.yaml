# reaches: stuck by transaction.timeout.ms
description: A coordinator whose clock is ahead dates a transaction that its producer never ends, so it does not time out.
duration: 5s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {transaction.state.log.num.partitions: 1}}
topics: [{name: orders, replication: 1}]
producers: [{name: shop, rate: 5, transaction: {records: 100}}]
faults:
  - {at: 0s, clock-jump: broker-1, by: 2h}
  - {at: 3s, kill: shop-1}
allow: [stuck]
