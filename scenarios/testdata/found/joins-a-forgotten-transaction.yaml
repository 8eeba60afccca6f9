# reaches: aborted-read by more crashes than min.insync.replicas=1 tolerates
description: A producer is given an epoch again, and joins the transaction whose marker was lost.
duration: 8s
seed: 735000005380
cluster:
  brokers: 3
  ids: [0, 7, 101]
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    replica.fetch.backoff.ms: "20"
    replica.socket.timeout.ms: "2000"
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
    transaction: {records: 3}
    config:
      request.timeout.ms: "1000"
faults:
  - {at: 2.9s, isolate: broker-0, from: [brokers, controllers], for: 2.4s}
  - {at: 5.6s, power-loss: brokers, for: 100ms}
allow: [aborted-read, lost-write, inconsistent-offsets, not-linearizable, torn-transaction]
