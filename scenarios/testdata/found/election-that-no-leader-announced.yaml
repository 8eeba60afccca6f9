name: election-that-no-leader-announced
description: The active controller stops between committing an election and applying it.
duration: 11s
seed: 2130
cluster:
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "1"
    replica.fetch.backoff.ms: "200"
    replica.fetch.max.bytes: "300"
    replica.lag.time.max.ms: "4500"
    replica.socket.timeout.ms: "3000"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 2
    replication: 3
producers:
  - name: shop
    rate: 5.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      linger.ms: "250"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1500"
consumers:
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
faults:
  - {at: 560ms, every: 2.075s, stop: broker-1, for: 1.556s}
  - {at: 585ms, delay: brokers, by: 565ms, api: AlterPartition}
  - {at: 2.615s, every: 3.528s, stop: leader(orders/1), for: 3.528s}
  - {at: 2.622s, stop: leader(orders/1), for: 321ms}
  - {at: 3.336s, disk-slow: broker-1, by: 13ms}
  - {at: 3.667s, elect: preferred}
  - {at: 3.748s, every: 3.111s, elect: preferred}
  - {at: 3.842s, power-loss: broker-1, for: 1.597s}
  - {at: 4.958s, delay: leader(orders/1), one-way: true, by: 375ms, api: Fetch, count: 1, for: 534ms}
  - {"on": became-leader, nth: 3, after: 1ms, kill: audit-1, for: 1.516s}
  - {"on": broker-fenced, power-loss: any-broker, for: 606ms}
  - {"on": broker-registered, elect: preferred}
  - {"on": controller-elected, nth: 3, stop: shop-1, for: 1.401s}
  - {"on": leader-elected, after: 1ms, power-loss: active-controller, for: 414ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
