# reaches: stuck by a late join
description: A join that got no answer arrives after its member has joined again, and takes its assignment.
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
  - {at: 0s, kill: billing-2, for: 6s}
  - {at: 5s, delay: billing-2, by: 4500ms, api: ConsumerGroupHeartbeat, count: 1, one-way: true}
allow: [stuck, unseen]
