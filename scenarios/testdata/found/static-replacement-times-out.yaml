# reaches: static-replacement-times-out
description: A cut-off coordinator takes back a static member's new id, and its log keeps the record.
duration: 13s
seed: 734000002187
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.socket.timeout.ms: 750
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    group.initial.rebalance.delay.ms: "300"
    group.min.session.timeout.ms: "2250"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "1"
    offsets.commit.timeout.ms: "1500"
    offsets.topic.num.partitions: "2"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "1500"
    replica.socket.timeout.ms: "3000"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 2
    replication: 3
    config:
      message.timestamp.type: LogAppendTime
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "750"
consumers:
  - name: billing
    count: 1
    group: billing
    processing: 5ms
    config:
      auto.offset.reset: latest
      default.api.timeout.ms: "5000"
      enable.auto.commit: "false"
      group.instance.id: static
      heartbeat.interval.ms: "750"
      max.poll.interval.ms: "4500"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
      request.timeout.ms: "3000"
      session.timeout.ms: "2250"
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
faults:
  - {at: 1.796s, power-loss: active-controller, for: 165ms}
  - {at: 2.223s, stop: billing-1, for: 1.541s}
  - {at: 2.947s, isolate: coordinator(billing), from: brokers, for: 469ms}
  - {at: 3.415s, kill: coordinator(billing), for: 2.141s}
  - {at: 8.355s, kill: billing-1, for: 2.152s}
  - {at: 8.858s, isolate: coordinator(billing), from: [brokers, controllers], for: 4.011s}
  - {"on": controller-elected, after: 23ms, stop: broker-2, for: 255ms}
allow: [unseen, duplicate, lost-write, lost-commit, poll-skip, nonmonotonic-poll, double-ownership]
