name: compaction-after-the-final-read
description: Compaction goes on after the final read, and removes records before a group gets to them.
duration: 15s
seed: 1194
cluster:
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    group.consumer.heartbeat.interval.ms: "300"
    group.consumer.min.heartbeat.interval.ms: "300"
    group.consumer.min.session.timeout.ms: "900"
    group.consumer.session.timeout.ms: "900"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "1800"
    replica.socket.timeout.ms: "1200"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 3
    config:
      cleanup.policy: compact
      segment.ms: "500"
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    config:
      acks: "1"
      delivery.timeout.ms: "10000"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
  - name: till
    rate: 10.0
    size: 20
    keys: 8
    config:
      acks: "1"
      delivery.timeout.ms: "10000"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
consumers:
  - name: billing
    count: 1
    group: billing
    processing: 5ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.protocol: consumer
      max.poll.interval.ms: "1800"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 974ms, every: 1.181s, disk-slow: leader(orders/0), by: 10ms, for: 225ms}
  - {at: 2.16s, delay: billing-1, one-way: true, by: 770ms, api: ConsumerGroupHeartbeat}
  - {at: 2.479s, delay: brokers, by: 846ms, api: AlterPartition, count: 3}
  - {"on": log-recovered, nth: 2, disk-slow: broker-3, by: 1ms, for: 2.566s}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
