# reaches: stuck by group.instance.id
description: A new coordinator loads an older id for a static member, and fences it.
duration: 30s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1}}
topics: [{name: orders, partitions: 1, replication: 1}]
producers: [{name: shop, rate: 2}]
consumers:
  - name: billing
    group: billing
    count: 1
    config:
      group.instance.id: static
      max.poll.interval.ms: 10000
faults:
  - {at: 6s, kill: billing-1, for: 3s}
  - {at: 7s, rebalance: billing, for: 1s}
  - {at: 8s, delay: billing-1, by: 5s, api: SyncGroup, count: 1, one-way: true}
  - {at: 11s, kill: broker-1, for: 1s}
allow: [stuck, unseen]
