# reaches: inconsistent-offsets by unclean.leader.election.enable=true
description: A follower serves a record, and a replica whose truncation a power loss undid is then elected.
duration: 5s
seed: 736000000837
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  ids: [0, 7, 101]
  controllers: 3
  zones: [a, b]
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.socket.timeout.ms: 500
    controller.quorum.request.timeout.ms: "500"
    log.flush.interval.messages: "1"
    replica.selector.class: org.apache.kafka.common.replica.RackAwareReplicaSelector
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    replication: 3
producers:
  - name: shop
    rate: 10.0
  - name: till
    rate: 8.0
    config:
      request.timeout.ms: "500"
consumers:
  - name: audit
faults:
  - {at: 2.2s, disk-slow: broker-0, by: 4ms}
  - {at: 2.204s, isolate: broker-0, from: [brokers, controllers], for: 2.509s}
  - {at: 4.755s, power-loss: followers(orders/0)}
  - {at: 4.8s, power-loss: broker-7}
allow: [lost-write, duplicate, inconsistent-offsets, nonmonotonic-poll, not-linearizable]
