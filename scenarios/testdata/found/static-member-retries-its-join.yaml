name: static-member-retries-its-join
description: A static member of the consumer protocol retries a join that had taken effect, and is refused.
duration: 11s
seed: 1680
cluster:
  brokers: 2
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
    min.insync.replicas: "3"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.fetch.max.bytes: "300"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 1
    replication: 2
producers:
  - name: shop
    rate: 5.0
    size: 20
    keys: 8
    config:
      compression.type: lz4
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
  - name: till
    rate: 20.0
    size: 20
    config:
      delivery.timeout.ms: "600"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
consumers:
  - name: billing
    count: 2
    group: billing
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.instance.id: static
      group.protocol: consumer
      max.poll.interval.ms: "1800"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 49ms, stop: leader(orders/0), for: 2.047s}
  - {at: 497ms, delay: billing-1, one-way: true, by: 1.206s, api: OffsetCommit}
  - {at: 553ms, every: 840ms, delay: billing-2, one-way: true, by: 137ms, api: OffsetCommit, count: 3, for: 630ms}
  - {"on": leader-elected, nth: 2, after: 71ms, stop: broker-2, for: 110ms}
  - {"on": log-recovered, after: 1ms, power-loss: leader(orders/0), for: 581ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
