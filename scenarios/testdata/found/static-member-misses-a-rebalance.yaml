# reaches: double-ownership by a static member that missed a rebalance
description: A static member is held up until the rebalance has run out of time, and works on beside the new owner.
duration: 4s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {group.initial.rebalance.delay.ms: 0, offsets.topic.num.partitions: 1}}
topics: [{name: orders, replication: 1}]
consumers:
  - name: billing
    group: billing
    config:
      group.instance.id: static
      heartbeat.interval.ms: 300
      max.poll.interval.ms: 600
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: 600
faults:
  - {at: 2.3s, delay: billing-1, by: 1.2s, api: OffsetCommit}
  - {at: 2.666s, rebalance: billing}
allow: [double-ownership]
