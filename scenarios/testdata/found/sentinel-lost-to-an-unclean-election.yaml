# reaches: a sentinel that was lost and written again
description: A deposed leader acknowledges the lab's sentinel, and an unclean successor lacks it.
duration: 6s
cluster:
  brokers: 2
  controllers: 1
  config:
    broker.heartbeat.interval.ms: 250
    broker.session.timeout.ms: 800
    replica.lag.time.max.ms: 800
    unclean.leader.election.enable: true
topics: [{name: orders, replicas: [[1, 2]]}]
producers: [{name: shop, rate: 2}]
faults:
  - {at: 200ms, isolate: broker-2, from: broker-1}
  - {at: 4500ms, isolate: broker-1, from: controllers}
allow: [lost-write, inconsistent-offsets, not-linearizable]
