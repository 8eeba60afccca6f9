# reaches: aborted-read by more crashes than min.insync.replicas=1 tolerates
# reaches: torn-transaction by more crashes than min.insync.replicas=1 tolerates
description: A producer is given an epoch again, and joins the transaction that was left without a marker.
duration: 12s
cluster:
  brokers: 1
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    transaction.state.log.min.isr: "1"
    transaction.state.log.num.partitions: "1"
    transaction.state.log.replication.factor: "1"
disk:
  writeback: 2s
topics:
  - name: orders
    replication: 1
    config:
      flush.messages: "1"
producers:
  - name: shop
    rate: 10.0
    size: 20
    transaction: {records: 5, aborts: 0.5}
    config:
      batch.size: "1"
      delivery.timeout.ms: "1200"
      max.block.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: audit
    config:
      isolation.level: read_committed
faults:
  - {at: 3.3s, power-loss: broker-1, for: 1.5s}
allow: [aborted-read, lost-write, inconsistent-offsets, not-linearizable, torn-transaction]
