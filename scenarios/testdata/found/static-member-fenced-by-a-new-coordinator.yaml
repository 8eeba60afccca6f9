name: static-member-fenced-by-a-new-coordinator
description: A new coordinator loads an older id for a static member, and fences it.
duration: 17s
seed: 283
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
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "800"
    replica.socket.timeout.ms: "1600"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 3
    replication: 3
    config:
      segment.ms: "2000"
producers:
  - name: shop
    rate: 5.0
    size: 20
    config:
      delivery.timeout.ms: "1600"
      max.block.ms: "2000"
      max.in.flight.requests.per.connection: "1"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "800"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 5ms
    config:
      auto.commit.interval.ms: "1000"
      default.api.timeout.ms: "5000"
      group.instance.id: static
      heartbeat.interval.ms: "400"
      max.poll.interval.ms: "2400"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
      session.timeout.ms: "1200"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
faults:
  - {at: 246ms, disk-slow: leader(orders/2), by: 7ms}
  - {at: 595ms, every: 1.06s, partition: [[leader(orders/2), billing-1], [brokers, controllers]], for: 1.06s}
  - {at: 2.003s, disk-slow: leader(orders/2), by: 8ms}
  - {at: 4.762s, disk-slow: follower(orders/2), by: 3ms}
  - {at: 5.031s, stop: leader(orders/2), for: 50ms}
  - {"on": group-rebalancing, after: 40ms, delay: brokers, by: 859ms, api: AlterPartition, for: 49ms}
  - {"on": isr-shrunk, nth: 2, stop: broker-3, for: 2.284s}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
