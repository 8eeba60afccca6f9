# reaches: stuck by a late heartbeat
description: A heartbeat that got no answer arrives once a partition is free, and takes the assignment of it.
duration: 20s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1}}
topics: [{name: orders, partitions: 2, replication: 1}]
producers: [{name: shop, rate: 2}]
consumers:
  - name: billing
    group: billing
    count: 2
    config:
      group.protocol: consumer
      max.poll.interval.ms: 10000
      request.timeout.ms: 2000
faults:
  - {at: 0s, kill: billing-2, for: 3500ms}
  - {at: 4s, pause: billing-1, for: 8s}
  - {at: 7s, delay: billing-2, by: 5500ms, api: ConsumerGroupHeartbeat, count: 1, one-way: true}
allow: [stuck, unseen]
