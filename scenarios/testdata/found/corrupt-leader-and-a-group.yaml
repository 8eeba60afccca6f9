# reaches: stuck by a corrupted log
name: corrupt-leader-and-a-group
description: A group reads from a leader whose log is damaged, and the run must still end.
duration: 16s
seed: 11432
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "200"
    broker.session.timeout.ms: "600"
    controller.socket.timeout.ms: 300
    controller.quorum.election.timeout.ms: "150"
    controller.quorum.fetch.timeout.ms: "300"
    controller.quorum.request.timeout.ms: "300"
    eligible.leader.replicas.version: "0"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "2400"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "600"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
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
      linger.ms: "250"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
  - name: till
    rate: 10.0
    size: 20
    keys: 8
    config:
      acks: all
      delivery.timeout.ms: "10000"
      enable.idempotence: "false"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 40ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.instance.id: static
      heartbeat.interval.ms: "300"
      max.poll.interval.ms: "600"
      max.poll.records: "5"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "1200"
      session.timeout.ms: "2400"
faults:
  - {at: 175ms, delay: broker-1, from: controllers, by: 37ms, for: 78ms}
  - {at: 223ms, delay: followers(orders/2), from: brokers, by: 104ms}
  - {at: 1.239s, every: 2.586s, delay: leader(orders/2), from: clients, one-way: true, by: 23ms, for: 337ms}
  - {at: 1.248s, every: 2.564s, delay: broker-1, one-way: true, by: 203ms, api: Fetch, count: 3, for: 30ms}
  - {at: 3.346s, delay: any-broker, from: brokers, by: 27ms, for: 972ms}
  - {"on": group-rebalancing, corrupt: followers(orders/2)}
  - {"on": isr-shrunk, nth: 2, corrupt: leader(orders/2)}
  - {"on": isr-shrunk, nth: 2, corrupt: leader(orders/2)}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
