name: static-member-killed
description: A static member of the consumer protocol is killed and comes back too soon.
duration: 13s
seed: 649
cluster:
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    eligible.leader.replicas.version: "0"
    group.consumer.heartbeat.interval.ms: "750"
    group.consumer.min.heartbeat.interval.ms: "750"
    group.consumer.min.session.timeout.ms: "2250"
    group.consumer.session.timeout.ms: "2250"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    metadata.log.max.record.bytes.between.snapshots: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "1500"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "4500"
    replica.socket.timeout.ms: "3000"
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 1
    replication: 3
producers:
  - name: shop
    rate: 10.0
    size: 20
    config:
      delivery.timeout.ms: "1500"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "750"
consumers:
  - name: billing
    count: 1
    group: billing
    processing: 5ms
    hand-off: true
    config:
      auto.commit.interval.ms: "200"
      default.api.timeout.ms: "5000"
      group.instance.id: static
      group.protocol: consumer
      max.poll.interval.ms: "4500"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
faults:
  - {at: 2.27s, every: 7.268s, stop: broker-2, for: 437ms}
  - {at: 11.572s, power-loss: coordinator(billing), for: 1.107s}
  - {"on": broker-registered, nth: 3, after: 1ms, kill: billing-1, for: 3.549s}
  - {"on": coordinator-loaded, kill: broker-2, for: 353ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
