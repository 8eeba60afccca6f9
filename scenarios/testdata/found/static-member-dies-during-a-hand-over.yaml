# reaches: stuck by an unfinished cooperative rebalance
# reaches: static-member-returns-without-rebalance
description: A static member gives a partition up, dies before it can ask for the second round, and comes back to a stable group.
duration: 20s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1}}
topics: [{name: orders, partitions: 2, replication: 1}]
producers: [{name: shop, rate: 2}]
consumers:
  - name: billing
    group: billing
    count: 1
    config:
      group.instance.id: static
      max.poll.interval.ms: 10000
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
faults:
  - {at: 6s, start: billing-2}
  - {on: group-rebalanced, nth: 2, delay: billing-1, by: 1h, api: JoinGroup, count: 1, one-way: true}
  - {on: group-rebalanced, nth: 2, after: 1s, kill: billing-1, for: 1s}
allow: [stuck, unseen]
