# reaches: double-ownership by a late leave
description: A leave that got no answer arrives after its member has joined again.
duration: 30s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1}}
topics: [{name: orders, partitions: 1, replication: 1}]
producers: [{name: shop, rate: 2}]
consumers:
  - name: billing
    group: billing
    count: 1
    processing: 200ms
    config:
      group.protocol: consumer
      max.poll.interval.ms: 4000
      request.timeout.ms: 1000
faults:
  - {at: 0s, kill: billing-1, for: 16s}
  - {at: 18s, delay: billing-1, by: 3500ms, api: ConsumerGroupHeartbeat, count: 1, one-way: true}
  - {at: 21s, delete-records: orders/0}
  - {at: 25s, start: billing-2}
allow: [double-ownership]
