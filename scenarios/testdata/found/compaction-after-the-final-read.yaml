# reaches: a poll that passes a record of the final log
description: Compaction goes on after the final read, and removes records before a group gets to them.
duration: 5s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, config: {offsets.topic.num.partitions: 1, log.cleaner.backoff.ms: 8000, group.initial.rebalance.delay.ms: 15000}}
topics: [{name: orders, replicas: [[1]], config: {cleanup.policy: compact, segment.ms: 500, min.cleanable.dirty.ratio: 0.01}}]
producers: [{name: shop, rate: 10, keys: 2}]
consumers: [{name: billing, group: billing}]
