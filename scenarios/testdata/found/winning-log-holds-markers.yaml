# reaches: a lost record below the last leader's end, where the final log shows nothing
description: The log that wins an unclean election is longer than the one it replaces, and holds markers where that held records.
duration: 7s
seed: 7340000500
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    offsets.topic.num.partitions: "2"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    replication: 2
  - name: invoices
    replication: 2
producers:
  - name: shop
    topic: orders
    rate: 10.0
    transaction: {records: 1}
  - name: till
    topic: orders
    rate: 5.0
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
faults:
  - {at: 1.1s, every: 1.9s, power-loss: coordinator(billing), for: 1.9s}
  - {at: 3.8s, kill: broker-1}
allow: [lost-write, inconsistent-offsets, not-linearizable]
