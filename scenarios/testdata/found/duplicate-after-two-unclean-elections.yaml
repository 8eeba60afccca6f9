name: duplicate-after-two-unclean-elections
description: A leader that lacks earlier records makes a producer renumber, and then the old log comes back.
duration: 12s
seed: 11433
cluster:
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.quorum.election.timeout.ms: "200"
    controller.quorum.fetch.timeout.ms: "400"
    controller.quorum.request.timeout.ms: "400"
    eligible.leader.replicas.version: "0"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "800"
    replica.socket.timeout.ms: "1600"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    partitions: 1
    replication: 3
producers:
  - name: shop
    rate: 5.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "800"
faults:
  - {every: 2.803s, kill: broker-2, for: 256ms}
  - {at: 0s, delay: broker-2, by: 20ms}
  - {at: 736ms, every: 1.472s, kill: leader(orders/0), for: 1.472s}
  - {at: 1.486s, every: 1.193s, pause: leader(orders/0), for: 77ms}
  - {at: 3.436s, disk-full: leader(orders/0), for: 3.192s}
  - {at: 10.426s, pause: leader(orders/0), for: 128ms}
  - {"on": broker-fenced, kill: follower(orders/0), for: 1.931s}
  - {"on": isr-proposed, nth: 2, kill: broker-2, for: 71ms}
  - {"on": leader-elected, after: 5ms, drop-response: brokers, api: Produce, count: 3, for: 826ms}
  - {"on": log-truncated, nth: 3, pause: leader(orders/0), for: 610ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
