name: late-registration
description: A registration from a broker's earlier life arrives while it is fenced, and displaces it.
duration: 19s
seed: 5269
cluster:
  brokers: 2
  controllers: 3
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    group.consumer.heartbeat.interval.ms: "400"
    group.consumer.min.heartbeat.interval.ms: "400"
    group.consumer.min.session.timeout.ms: "1200"
    group.consumer.session.timeout.ms: "1200"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.flush.interval.messages: "1"
    log.flush.interval.ms: "200"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "3"
    offsets.commit.timeout.ms: "800"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "2400"
    replica.socket.timeout.ms: "1600"
topics:
  - name: orders
    partitions: 1
    replication: 2
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "800"
  - name: till
    rate: 10.0
    size: 20
    keys: 8
    config:
      compression.type: snappy
      delivery.timeout.ms: "800"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "400"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 5ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.protocol: consumer
      max.poll.interval.ms: "2400"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
faults:
  - {at: 917ms, every: 3.174s, corrupt: broker-1}
  - {at: 1.171s, isolate: leader(orders/0), from: brokers, for: 51ms}
  - {at: 1.3s, every: 2.021s, isolate: leader(orders/0), for: 2.021s}
  - {at: 1.375s, every: 3.822s, stop: leader(orders/0), for: 467ms}
  - {at: 1.656s, kill: any-broker, for: 89ms}
  - {at: 1.84s, kill: leader(orders/0), for: 2.625s}
  - {at: 7.399s, isolate: broker-2, from: brokers, for: 582ms}
  - {at: 16.496s, kill: leader(orders/0), for: 123ms}
  - {"on": became-leader, nth: 3, isolate: controllers, from: controllers, for: 3.29s}
  - {"on": group-rebalanced, kill: leader(orders/0), for: 68ms}
  - {"on": isr-shrunk, nth: 2, stop: broker-2, for: 364ms}
  - {"on": leader-elected, nth: 3, after: 1ms, isolate: leader(orders/0), from: leader(orders/0), for: 63ms}
  - {"on": log-recovered, nth: 2, isolate: leader(orders/0), from: leader(orders/0), for: 1.747s}
  - {"on": log-syncing, corrupt: leader(orders/0)}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
