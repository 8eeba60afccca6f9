name: last-replica-standing
description: Without eligible leader replicas, the last member of the ISR loses power and leads again, so an intact follower drops acknowledged writes to match it.
duration: 25s
cluster:
  brokers: 3
  controllers: 1
  config:
    min.insync.replicas: 2
    eligible.leader.replicas.version: 0
topics:
  # A power loss may spare what one log had not synced, but hardly what four had not.
  - {name: orders, replicas: [[1, 2, 3], [1, 2, 3], [1, 2, 3], [1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 10, keys: 100}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 2s, stop: broker-3, for: 12s}
  - {at: 8s, stop: broker-2, for: 6s}
  - {at: 11s, power-loss: broker-1, for: 2s}
expect: [lost-write]
allow: [inconsistent-offsets, not-linearizable, nonmonotonic-poll, poll-skip]
