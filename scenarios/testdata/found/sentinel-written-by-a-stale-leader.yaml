name: sentinel-written-by-a-stale-leader
description: A sentinel is written in an epoch older than its producer believed.
duration: 17s
seed: 2689
cluster:
  brokers: 5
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
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "200"
    replica.high.watermark.checkpoint.interval.ms: "500"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 1
producers:
  - name: shop
    rate: 5.0
    size: 20
    keys: 8
    config:
      acks: all
      delivery.timeout.ms: "1200"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 40ms
    config:
      auto.commit.interval.ms: "200"
      default.api.timeout.ms: "5000"
      group.protocol: consumer
      max.poll.interval.ms: "1800"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 301ms, every: 850ms, partition: [[broker-5], [brokers, controllers]], for: 850ms}
  - {at: 635ms, every: 1.534s, kill: broker-2, for: 1.534s}
  - {at: 687ms, every: 2.698s, power-loss: active-controller, for: 1.163s}
  - {at: 1.153s, kill: broker-5, for: 1.833s}
  - {at: 1.161s, every: 850ms, partition: [[leader(orders/0), billing-1], [brokers, controllers]], for: 638ms}
  - {at: 3.719s, partition: [[coordinator(billing), billing-1], [brokers, controllers]], for: 125ms}
  - {at: 4.731s, partition: [[leader(orders/0)], [brokers, controllers]], for: 68ms}
  - {at: 6.079s, kill: leader(orders/0), for: 1.788s}
  - {"on": became-leader, after: 34ms, partition: [[leader(orders/0)], [brokers, controllers]], for: 524ms}
  - {"on": broker-fenced, kill: controllers, for: 57ms}
  - {"on": broker-fenced, after: 98ms, drop-response: broker-5, one-way: true, api: BrokerHeartbeat, for: 1.049s}
  - {"on": group-rebalancing, after: 1ms, drop-response: billing-1, one-way: true, api: ConsumerGroupHeartbeat, count: 3, for: 57ms}
  - {"on": leader-elected, after: 3ms, power-loss: any-broker, for: 101ms}
  - {"on": log-syncing, nth: 2, after: 2ms, drop-response: broker-5, one-way: true, api: BrokerHeartbeat, for: 1.421s}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
