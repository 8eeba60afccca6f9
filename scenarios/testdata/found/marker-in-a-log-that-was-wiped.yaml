duration: 10s
seed: 160
cluster:
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "1200"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "800"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "800"
    replica.socket.timeout.ms: "1600"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "400"
    transaction.state.log.num.partitions: "1"
    transaction.version: "1"
topics:
  - name: orders
    partitions: 1
    replication: 1
producers:
  - name: shop
    rate: 10.0
    size: 20
    transaction: {records: 3}
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "800"
      transaction.timeout.ms: "800"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 5ms
    config:
      auto.offset.reset: latest
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      heartbeat.interval.ms: "400"
      isolation.level: read_committed
      max.poll.interval.ms: "2400"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
      session.timeout.ms: "1200"
  - name: audit
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
faults:
  - {at: 1.295s, every: 1.09s, wipe: broker-1, for: 818ms}
  - {at: 6.149s, isolate: active-controller, from: clients, for: 672ms}
  - {at: 7.249s, isolate: broker-1, for: 61ms}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
