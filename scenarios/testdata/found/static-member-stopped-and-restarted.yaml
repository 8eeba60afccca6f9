# reaches: stuck by group.instance.id
# reaches: instance-still-held
description: A static member of the consumer protocol is stopped, its leave is held up, and it comes back before its session has ended.
duration: 20s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1}}
topics: [{name: orders, partitions: 1, replication: 1}]
producers: [{name: shop, rate: 2}]
consumers:
  - name: billing
    group: billing
    count: 1
    config:
      group.protocol: consumer
      group.instance.id: static
      max.poll.interval.ms: 10000
      request.timeout.ms: 2000
faults:
  - {at: 6s, delay: billing-1, by: 10s, api: ConsumerGroupHeartbeat, count: 1, one-way: true}
  - {at: 7s, stop: billing-1, for: 1s}
allow: [stuck, unseen]
