name: alternating-leaders-under-retention
description: Unclean leaders alternate, and retention removes the contested offset from the final log.
duration: 16s
seed: 11084
cluster:
  brokers: 2
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.quorum.election.timeout.ms: "250"
    controller.quorum.fetch.timeout.ms: "500"
    controller.quorum.request.timeout.ms: "500"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "4000"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    metadata.log.max.record.bytes.between.snapshots: "1000"
    min.insync.replicas: "1"
    offsets.commit.timeout.ms: "1000"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "1000"
    replica.socket.timeout.ms: "2000"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 1
    replication: 2
    config:
      retention.ms: "6000"
      segment.ms: "2000"
producers:
  - name: shop
    rate: 10.0
    size: 20
    config:
      delivery.timeout.ms: "1000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "500"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 5ms
    config:
      auto.commit.interval.ms: "200"
      default.api.timeout.ms: "5000"
      group.instance.id: static
      heartbeat.interval.ms: "500"
      max.poll.interval.ms: "1000"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "2000"
      session.timeout.ms: "4000"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
faults:
  - {at: 1.017s, every: 1.464s, pause: leader(orders/0), for: 1.464s}
  - {at: 1.37s, every: 2.725s, start: broker-2}
  - {at: 2.408s, start: broker-2}
  - {"on": group-rebalancing, after: 2ms, pause: leader(orders/0), for: 428ms}
  - {"on": log-recovered, pause: leader(orders/0), for: 640ms}
  - {"on": log-truncated, pause: controllers, for: 1.823s}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
