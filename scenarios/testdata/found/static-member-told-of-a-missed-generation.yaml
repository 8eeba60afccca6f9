# reaches: double-ownership by a static member that missed a rebalance
description: A static member misses a generation, and a later coordinator answers its join with that generation.
duration: 6s
seed: 751000011504
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.socket.timeout.ms: 750
    group.initial.rebalance.delay.ms: "300"
    leader.imbalance.check.interval.seconds: "2"
    offsets.topic.num.partitions: "2"
topics:
  - name: orders
    replication: 3
producers:
  - name: shop
    rate: 10.0
    config:
      linger.ms: "250"
  - name: till
    rate: 10.0
    config:
      acks: "0"
consumers:
  - name: billing
    count: 1
    group: billing
    processing: 5ms
    config:
      auto.commit.interval.ms: "200"
      group.instance.id: static
      heartbeat.interval.ms: "750"
      max.poll.interval.ms: "1500"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "3000"
faults:
  - {at: 1.9s, delay: billing-1, by: 4.6s, api: SyncGroup}
  - {at: 1.9s, rebalance: billing, for: 3.9s}
  - {at: 2.34s, kill: broker-2, for: 2.947s}
  - {at: 4.1s, kill: broker-3, for: 1.6s}
heal: majority
allow: [double-ownership]
