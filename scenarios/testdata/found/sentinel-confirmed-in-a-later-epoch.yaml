name: sentinel-confirmed-in-a-later-epoch
description: A sentinel is written in one epoch, and acknowledged to a retry in the next.
duration: 12s
seed: 5831
cluster:
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    group.consumer.heartbeat.interval.ms: "750"
    group.consumer.min.heartbeat.interval.ms: "750"
    group.consumer.min.session.timeout.ms: "2250"
    group.consumer.session.timeout.ms: "2250"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "3"
    offsets.commit.timeout.ms: "1500"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "1500"
    replica.socket.timeout.ms: "3000"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 3
    replication: 3
producers:
  - name: shop
    rate: 5.0
    size: 20
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "750"
consumers:
  - name: billing
    count: 3
    group: billing
    config:
      auto.commit.interval.ms: "1000"
      default.api.timeout.ms: "5000"
      group.protocol: consumer
      max.poll.interval.ms: "4500"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
faults:
  - {at: 1.369s, every: 4.533s, stop: billing-2, for: 4.533s}
  - {at: 3.672s, kill: any-broker, for: 2.823s}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
