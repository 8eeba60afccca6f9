# reaches: stuck by group.instance.id
# reaches: instance-still-held
description: A static member of the consumer protocol retries a join that had taken effect, and is refused.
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
faults:
  - {at: 0s, drop-response: billing-1, api: ConsumerGroupHeartbeat, count: 1, one-way: true}
allow: [stuck, unseen]
