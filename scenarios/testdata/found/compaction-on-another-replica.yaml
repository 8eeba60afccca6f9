name: compaction-on-another-replica
description: A new leader has compacted records that the final read still found.
duration: 13s
seed: 2254
cluster:
  brokers: 3
  controllers: 3
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "2250"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "1500"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "1500"
    replica.socket.timeout.ms: "3000"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 3
    config:
      cleanup.policy: compact
      segment.ms: "2000"
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "1500"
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
      heartbeat.interval.ms: "750"
      max.poll.interval.ms: "4500"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
      session.timeout.ms: "2250"
faults:
  - {at: 1.051s, every: 2.265s, power-loss: broker-1, for: 251ms}
  - {at: 1.408s, power-loss: any-broker, for: 172ms}
  - {at: 6.575s, kill: billing-1, for: 3.721s}
  - {at: 6.913s, power-loss: leader(orders/0), for: 327ms}
  - {at: 8.111s, power-loss: followers(orders/0), for: 466ms}
  - {at: 11.035s, power-loss: leader(orders/0), for: 215ms}
  - {at: 11.141s, kill: billing-1, for: 2.191s}
  - {at: 11.342s, power-loss: brokers, for: 89ms}
  - {"on": log-recovered, after: 1ms, power-loss: broker-1, for: 226ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
