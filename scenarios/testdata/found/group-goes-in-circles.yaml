# reaches: stuck by max.poll.interval.ms
description: Members overrun every poll, so their offsets expire and are committed again for ever. The run must end as stuck, and not as a storm.
duration: 12s
seed: 742000019004
max-steps: 1000000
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
    group.consumer.heartbeat.interval.ms: "300"
    group.consumer.min.heartbeat.interval.ms: "300"
    group.consumer.min.session.timeout.ms: "900"
    group.consumer.session.timeout.ms: "900"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    offsets.commit.timeout.ms: "600"
    offsets.retention.check.interval.ms: "150"
    offsets.retention.minutes: "1"
    offsets.topic.num.partitions: "1"
    replica.fetch.backoff.ms: "20"
    replica.lag.time.max.ms: "600"
    replica.socket.timeout.ms: "1200"
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 3
    replication: 3
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "300"
  - name: till
    rate: 10.0
    size: 20
    config:
      delivery.timeout.ms: "1200"
      linger.ms: "250"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "600"
consumers:
  - name: billing
    count: 3
    group: billing
    processing: 40ms
    config:
      auto.commit.interval.ms: "1000"
      default.api.timeout.ms: "5000"
      group.protocol: consumer
      max.poll.interval.ms: "1800"
      max.poll.records: "500"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "1200"
faults:
  - {at: 1.896s, stop: follower(orders/2), for: 1.621s}
  - {at: 2.283s, every: 3.119s, isolate: leader(orders/2), from: [brokers, controllers], for: 1.483s}
  - {at: 2.641s, stop: follower(orders/2), for: 917ms}
  - {at: 3.022s, pause: [billing-1, billing-2, billing-3], for: 1.202s}
  - {at: 3.227s, clock-jump: brokers, by: 1h0m0s, for: 1.096s}
  - {at: 3.449s, power-loss: leader(orders/2), for: 382ms}
  - {at: 4.337s, kill: active-controller, for: 69ms}
  - {at: 5.291s, isolate: follower(orders/2), for: 1.378s}
  - {at: 6.047s, stop: follower(orders/2), for: 1.517s}
  - {at: 6.524s, power-loss: leader(orders/2), for: 136ms}
  - {"on": leader-elected, where: {topic: orders}, nth: 2, move-leader: orders/2}
allow: [zombie-commit, lost-commit, unseen, stuck, duplicate]
