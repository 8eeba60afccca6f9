name: late-join
description: A join that got no answer arrives after its member has joined again, and takes its assignment.
duration: 10s
seed: 8625
cluster:
  brokers: 3
  controllers: 3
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
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
network:
  latency: 2ms
topics:
  - name: orders
    partitions: 3
    replication: 3
producers:
  - name: shop
    rate: 10.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      max.in.flight.requests.per.connection: "1"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 40ms
    config:
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.protocol: consumer
      max.poll.interval.ms: "1800"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {every: 1.113s, power-loss: broker-2, for: 562ms}
  - {at: 0s, delay: broker-2, by: 18ms}
  - {at: 0s, delay: billing-2, one-way: true, by: 1.675s, api: OffsetCommit}
  - {at: 549ms, every: 2.025s, pause: broker-2, for: 97ms}
  - {at: 1.308s, power-loss: broker-2, for: 345ms}
  - {at: 2.088s, wipe: broker-1, for: 113ms}
  - {at: 4.752s, power-loss: active-controller, for: 47ms}
  - {at: 4.849s, wipe: broker-2, for: 250ms}
  - {"on": isr-shrunk, nth: 2, after: 22ms, pause: followers(orders/1), for: 828ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
