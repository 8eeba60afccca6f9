# reaches: a poll that passes a record of the final log
description: One leader has compacted records that the final read still finds on the next.
duration: 10s
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  config: {log.cleaner.backoff.ms: 500}
  nodes: {broker-2: {config: {log.cleaner.backoff.ms: 600000}}}
topics: [{name: orders, replicas: [[1, 2]], config: {cleanup.policy: compact, segment.ms: 500, min.cleanable.dirty.ratio: 0.01}}]
producers: [{name: shop, rate: 10, keys: 2}]
consumers: [{name: audit}]
faults:
  - {at: 0s, kill: audit-1, for: 5s}
  - {at: 8s, move-leader: orders/0, to: [2]}
