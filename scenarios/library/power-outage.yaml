name: power-outage
description: Every broker loses power at once, and acks=all writes that were only in their page caches are gone.
duration: 25s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
topics:
  # A power loss may spare what one log had not synced, but hardly what four had not.
  - {name: orders, partitions: 4, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 10, keys: 100}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 8s, power-loss: brokers, for: 2s}
expect: [lost-write]
allow: [inconsistent-offsets, not-linearizable, nonmonotonic-poll, poll-skip]
