# reaches: lost-write by a late AlterPartition
description: A request to add a follower to the ISR arrives after its retry was refused, and that follower is then elected.
duration: 16s
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  controllers: 1
  config: {broker.session.timeout.ms: 1500, broker.heartbeat.interval.ms: 300, controller.socket.timeout.ms: 3000}
topics: [{name: orders, replicas: [[1, 2]]}]
producers: [{name: shop, rate: 10}]
faults:
  - {at: 1s, isolate: broker-2, for: 2s}
  - {at: 3s, delay: broker-1, by: 7s, api: AlterPartition, count: 1, one-way: true}
  - {on: isr-proposed, isolate: broker-2, for: 4s}
  - {on: isr-refused, isolate: broker-2, from: broker-1, for: 20s}
  - {at: 13s, kill: broker-1, for: 5s}
allow: [lost-write, inconsistent-offsets, not-linearizable, nonmonotonic-poll]
