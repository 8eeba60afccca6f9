# reaches: aborted-read by more crashes than min.insync.replicas=1 tolerates
description: A producer is given an epoch again, and joins the transaction whose marker was lost.
duration: 8s
seed: 735000005394
cluster:
  brokers: 3
  ids: [0, 7, 101]
  controllers: 1
  start-time: 0s
  recovery-time: {partition: 0s, gib: 0s}
  request-time: 0s
  config:
    broker.heartbeat.interval.ms: "100"
    broker.session.timeout.ms: "1000"
    controller.socket.timeout.ms: "500"
    replica.fetch.backoff.ms: "20"
    replica.socket.timeout.ms: "2000"
    transaction.state.log.min.isr: "1"
    transaction.state.log.num.partitions: "1"
disk:
  writeback: 1s
topics:
  - name: orders
    replication: 3
    config:
      segment.ms: "100"
producers:
  - name: shop
    rate: 20.0
    size: 20
    transaction: {records: 5}
    config:
      request.timeout.ms: "1000"
faults:
  - {at: 3s, isolate: broker-0, from: [brokers, controllers], for: 2.6s}
  - {at: 5.8s, power-loss: brokers, for: 300ms}
allow: [aborted-read, lost-write, inconsistent-offsets, not-linearizable, torn-transaction]
