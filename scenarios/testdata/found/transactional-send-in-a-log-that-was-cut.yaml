# reaches: nonmonotonic-send by more crashes than min.insync.replicas=1 tolerates
description: A transactional producer's records are lost, and its later ones take lower offsets.
duration: 20s
seed: 10868
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 1
  controllers: 3
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    group.consumer.heartbeat.interval.ms: "400"
    group.consumer.min.heartbeat.interval.ms: "400"
    group.consumer.min.session.timeout.ms: "1200"
    group.consumer.session.timeout.ms: "1200"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    metadata.log.max.record.bytes.between.snapshots: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "800"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "20"
    replica.fetch.max.bytes: "300"
    replica.lag.time.max.ms: "800"
    replica.socket.timeout.ms: "1600"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "400"
    transaction.state.log.num.partitions: "2"
    transaction.version: "1"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 2
    replication: 1
    config:
      segment.ms: "500"
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
    transaction: {records: 3}
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
      transaction.timeout.ms: "800"
  - name: till
    rate: 10.0
    size: 20
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
consumers:
  - name: billing
    count: 3
    group: billing
    config:
      auto.commit.interval.ms: "200"
      default.api.timeout.ms: "5000"
      group.protocol: consumer
      max.poll.interval.ms: "2400"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1600"
faults:
  - {at: 1.473s, every: 1.133s, pause: billing-1, for: 631ms}
  - {at: 12.237s, power-loss: leader(orders/0), for: 148ms}
  - {"on": became-leader, nth: 2, power-loss: active-controller, for: 234ms}
  - {"on": isr-proposed, isolate: broker-1, from: brokers, for: 1.289s}
  - {"on": leader-elected, nth: 3, after: 79ms, power-loss: broker-1, for: 556ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
