# reaches: stuck by group.instance.id
# reaches: instance-still-held
description: A static member of the consumer protocol is killed and comes back too soon.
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
  - {at: 5s, kill: billing-1, for: 2s}
allow: [stuck, unseen]
