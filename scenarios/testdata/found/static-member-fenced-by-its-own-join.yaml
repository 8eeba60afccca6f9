# reaches: stuck by group.instance.id
# reaches: static-member-returns-without-rebalance
description: A join that a static member gave up on arrives late, and replaces it.
duration: 20s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1}}
topics: [{name: orders, partitions: 1, replication: 1}]
producers: [{name: shop, rate: 2}]
consumers:
  - name: billing
    group: billing
    count: 1
    config:
      group.instance.id: static
      max.poll.interval.ms: 2000
      request.timeout.ms: 2000
faults:
  - {at: 0s, delay: billing-1, by: 15s, api: JoinGroup, count: 1, one-way: true}
allow: [stuck, unseen]
