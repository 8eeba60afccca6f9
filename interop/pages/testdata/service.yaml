name: printer
duration: 2s
cluster:
  config: {group.initial.rebalance.delay.ms: 0, offsets.topic.num.partitions: 1}
topics: [{name: orders, partitions: 2}]
services: [{name: printer, reads: orders, count: 1}]
faults: [{at: 1s, delay: broker-1, by: 50ms, for: 500ms}]
