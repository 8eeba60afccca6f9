# reaches: stuck by an empty group
description: A paused member of the consumer protocol is removed, its group is deleted for want of offsets, and it stops when it is told so.
duration: 55s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1, offsets.retention.check.interval.ms: 1000}}
topics: [{name: orders, partitions: 1, replication: 1}]
producers: [{name: shop, rate: 2}]
consumers:
  - name: billing
    group: billing
    count: 1
    config:
      group.protocol: consumer
      max.poll.interval.ms: 10000
faults:
  - {at: 2s, pause: billing-1, for: 50s}
allow: [stuck, unseen]
