duration: 12s
seed: 14162
cluster:
  brokers: 4
  controllers: 3
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "1200"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "800"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "800"
    replica.socket.timeout.ms: "1600"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "400"
    transaction.state.log.num.partitions: "2"
    transaction.version: "2"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 2
    config:
      segment.ms: "500"
  - name: invoices
    partitions: 2
    replication: 2
producers:
  - name: shop
    topic: orders
    rate: 5.0
    size: 20
    keys: 8
    transaction: {records: 3, aborts: 0.5}
    config:
      delivery.timeout.ms: "800"
      linger.ms: "250"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "400"
      transaction.timeout.ms: "4800"
consumers:
  - name: audit
    topic: orders
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
pipelines:
  - name: billing
    count: 1
    from: orders
    to: invoices
    guarantee: exactly-once
    processing: 5ms
    config:
      default.api.timeout.ms: "5000"
      delivery.timeout.ms: "10000"
      group.instance.id: static
      heartbeat.interval.ms: "400"
      max.block.ms: "2000"
      max.poll.interval.ms: "2400"
      max.poll.records: "80"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
      session.timeout.ms: "1200"
      transaction.timeout.ms: "4800"
faults:
  - {at: 570ms, every: 1.697s, wipe: leader(orders/0), for: 90ms}
  - {at: 2.479s, every: 1.733s, power-loss: broker-1, for: 472ms}
  - {at: 3.626s, kill: leader(orders/0), for: 110ms}
  - {at: 3.824s, power-loss: active-controller, for: 61ms}
  - {at: 4.754s, kill: broker-3, for: 57ms}
  - {at: 4.954s, isolate: leader(orders/0), for: 280ms}
  - {at: 5.349s, every: 3.16s, isolate: leader(orders/0), from: clients, for: 642ms}
  - {at: 5.863s, isolate: leader(orders/0), from: clients, one-way: true, for: 135ms}
  - {"on": leader-elected, after: 2ms, isolate: active-controller, from: clients, for: 197ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
