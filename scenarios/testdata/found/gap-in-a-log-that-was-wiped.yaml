name: gap-in-a-log-that-was-wiped
description: A consumer passes a gap that compaction left, and a later log has a record there.
duration: 16s
seed: 19646
cluster:
  brokers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "2250"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "1500"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "200"
    replica.fetch.max.bytes: "300"
    replica.lag.time.max.ms: "4500"
    replica.socket.timeout.ms: "3000"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 1
    config:
      cleanup.policy: compact
      segment.ms: "500"
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "1500"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "750"
  - name: till
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
consumers:
  - name: billing
    count: 1
    group: billing
    processing: 40ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      heartbeat.interval.ms: "750"
      max.poll.interval.ms: "4500"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "3000"
      session.timeout.ms: "2250"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
faults:
  - {at: 8.454s, stop: billing-1, for: 455ms}
  - {at: 10.695s, wipe: leader(orders/0), for: 508ms}
  - {"on": controller-elected, nth: 2, reassign: orders/0, to: [1]}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
