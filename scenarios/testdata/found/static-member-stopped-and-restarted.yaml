name: static-member-stopped-and-restarted
description: A static member of the consumer protocol comes back before its session has ended, and stops for good.
duration: 17s
seed: 502
cluster:
  brokers: 2
  controllers: 1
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
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    metadata.log.max.record.bytes.between.snapshots: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "20"
    replica.high.watermark.checkpoint.interval.ms: "500"
    replica.lag.time.max.ms: "1800"
    replica.socket.timeout.ms: "1200"
network:
  latency: 5ms
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 2
    config:
      retention.ms: "2000"
      segment.ms: "500"
producers:
  - name: shop
    rate: 10.0
    size: 20
    config:
      delivery.timeout.ms: "1200"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: billing
    count: 1
    group: billing
    config:
      auto.commit.interval.ms: "1000"
      default.api.timeout.ms: "5000"
      group.instance.id: static
      group.protocol: consumer
      max.poll.interval.ms: "1800"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 408ms, every: 1.037s, stop: billing-1, for: 141ms}
  - {at: 569ms, every: 982ms, pause: leader(orders/0), for: 331ms}
  - {at: 999ms, every: 1.129s, pause: shop-1, for: 177ms}
  - {at: 1.124s, every: 2.938s, partition: [[leader(orders/0)], [brokers, controllers]], for: 1.403s}
  - {at: 3.45s, isolate: leader(orders/0), for: 81ms}
  - {at: 9.159s, partition: [[broker-2, shop-1], [brokers, controllers]], for: 1.083s}
  - {at: 12.041s, partition: [[broker-2, shop-1], [brokers, controllers]], for: 715ms}
  - {at: 12.179s, partition: [[follower(orders/0), billing-1], [brokers, controllers]], for: 510ms}
  - {at: 12.787s, stop: shop-1, for: 744ms}
  - {"on": isr-shrunk, after: 1ms, stop: billing-1, for: 137ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
