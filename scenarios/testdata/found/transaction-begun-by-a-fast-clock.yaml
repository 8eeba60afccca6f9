duration: 18s
seed: 10207
cluster:
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.quorum.election.timeout.ms: "250"
    controller.quorum.fetch.timeout.ms: "500"
    controller.quorum.request.timeout.ms: "500"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "20"
    replica.high.watermark.checkpoint.interval.ms: "500"
    replica.lag.time.max.ms: "1000"
    replica.socket.timeout.ms: "2000"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "500"
    transaction.state.log.num.partitions: "2"
    transaction.version: "1"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 1
    replication: 3
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    transaction: {records: 3, aborts: 0.2}
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
      transaction.timeout.ms: "3000"
  - name: till
    rate: 10.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "4000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
consumers:
  - name: audit
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
faults:
  - {at: 194ms, clock-jump: leader(orders/0), by: 192h0m0s}
  - {at: 374ms, delay: shop-1, one-way: true, by: 1.638s, api: Produce, count: 1}
  - {at: 662ms, delay: brokers, by: 1.77s, api: WriteTxnMarkers, count: 1}
  - {at: 665ms, kill: controllers, for: 1.887s}
  - {at: 681ms, every: 2.703s, kill: active-controller, for: 2.703s}
  - {at: 765ms, delay: shop-1, one-way: true, by: 1.883s, api: EndTxn, count: 1}
  - {at: 1.317s, every: 3.681s, kill: followers(orders/0), for: 148ms}
  - {at: 3.494s, clock-jump: broker-3, by: 10s}
  - {at: 5.51s, clock-jump: broker-3, by: -10s, for: 116ms}
  - {at: 6.502s, clock-jump: broker-3, by: 192h0m0s}
  - {at: 13.003s, delay: shop-1, one-way: true, by: 767ms, api: Produce, for: 1.483s}
  - {"on": broker-fenced, nth: 3, kill: controllers, for: 979ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
