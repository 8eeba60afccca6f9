# reaches: consumer-sent-to-follower
description: Retention moves a follower's start while its fetch waits, so it drops the answer that has the last high watermark, and its consumer waits for ever.
duration: 12s
seed: 720000000202
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 3
  zones: [a, b, c]
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "1"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "600"
    replica.selector.class: org.apache.kafka.common.replica.RackAwareReplicaSelector
    replica.socket.timeout.ms: "1200"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "300"
    transaction.state.log.num.partitions: "1"
    transaction.version: "2"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 1
    replication: 3
    config:
      retention.bytes: "1000"
      segment.ms: "200"
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
    transaction: {records: 3}
    config:
      delivery.timeout.ms: "20000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
      transaction.timeout.ms: "1800"
consumers:
  - name: audit
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 1.543s, delay: brokers, from: leader(orders/0), one-way: true, by: 708ms, api: Fetch, for: 708ms}
  - {at: 1.844s, isolate: shop, for: 1.969s}
  - {at: 2.251s, power-loss: leader(orders/0), for: 853ms}
  - {at: 3.663s, elect: preferred}
  - {at: 5.371s, isolate: leader(orders/0), from: brokers, for: 215ms}
  - {at: 5.585s, power-loss: leader(orders/0), for: 815ms}
  - {at: 6.875s, stop: leader(orders/0), for: 600ms}
  - {at: 7.881s, isolate: leader(orders/0), from: [brokers, controllers], for: 1.755s}
  - {at: 10.278s, elect: preferred}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, fenced-commit, stuck, invariant, storm]
