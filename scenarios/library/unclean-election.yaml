name: unclean-election
description: The only broker that is up has missed some writes, and an unclean election makes its log the one that the others must follow.
duration: 20s
cluster:
  brokers: 3
  controllers: 1
  config:
    min.insync.replicas: 2
    unclean.leader.election.enable: true
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, topic: orders, rate: 10}
consumers:
  - {name: audit, topic: orders}
faults:
  - {at: 2s, stop: broker-3, for: 8s}
  - {at: 7s, stop: [broker-1, broker-2], for: 8s}
expect: [lost-write]
allow: [inconsistent-offsets, not-linearizable, nonmonotonic-poll, poll-skip]
