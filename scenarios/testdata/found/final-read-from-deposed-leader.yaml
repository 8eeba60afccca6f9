# reaches: lost-write by unclean.leader.election.enable=true
description: The final read begins at a deposed leader and ends at its successor, whose log parts from it below the offset at which the consumer goes on.
duration: 10s
seed: 723000001051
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
    controller.quorum.request.timeout.ms: "750"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    replication: 2
producers:
  - name: shop
    rate: 20.0
  - name: till
    rate: 10.0
consumers:
  - name: audit
    config:
      metadata.max.age.ms: "2000"
faults:
  - {at: 1.253s, every: 4.209s, pause: leader(orders/0), for: 4.209s}
  - {at: 1.9s, delay: broker-2, by: 200ms, api: BrokerHeartbeat, count: 1}
  - {at: 3.446s, delay: controller-1, by: 149ms}
  - {at: 3.557s, pause: broker-2, for: 1.253s}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, not-linearizable]
