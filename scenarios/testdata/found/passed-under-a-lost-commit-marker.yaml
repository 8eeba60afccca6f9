# reaches: unseen by unclean.leader.election.enable=true
description: A group passes a committed record as aborted, in a log that had lost its marker.
duration: 8s
seed: 730000021857
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  ids: [0, 7, 101]
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    controller.quorum.request.timeout.ms: "400"
    group.consumer.heartbeat.interval.ms: "400"
    transaction.state.log.num.partitions: "2"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    partitions: 3
    replication: 2
  - name: invoices
    partitions: 2
    replication: 3
producers:
  - name: shop
    count: 2
    topic: orders
    rate: 20.0
    transaction: {records: 3}
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 40ms
    config:
      group.protocol: consumer
      max.poll.records: "10"
faults:
  - {at: 2.729s, stop: broker-0, for: 644ms}
  - {at: 3.372s, kill: broker-101, for: 1.288s}
  - {at: 4.7s, stop: broker-0, for: 1.3s}
  - {at: 5.9s, stop: broker-101}
  - {at: 7.2s, kill: broker-0}
allow: [nonmonotonic-poll, lost-write, inconsistent-offsets, aborted-read, poll-skip, not-linearizable, unseen]
