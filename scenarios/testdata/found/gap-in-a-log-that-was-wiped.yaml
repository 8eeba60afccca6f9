# reaches: a poll that passes a record of the final log
# reaches: lost-write by more crashes than min.insync.replicas=1 tolerates
description: A consumer passes a gap that compaction left, and a later log has a record there.
duration: 20s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1, controllers: 1, config: {log.cleaner.backoff.ms: 500}}
topics: [{name: orders, replication: 1, config: {cleanup.policy: compact, segment.ms: 500, min.cleanable.dirty.ratio: 0.01}}]
producers: [{name: shop, rate: 10, keys: 2}]
consumers: [{name: audit}]
faults:
  - {at: 0s, kill: audit-1, for: 5s}
  - {at: 8s, wipe: broker-1}
allow: [lost-write, inconsistent-offsets, nonmonotonic-poll, not-linearizable]
