duration: 7s
seed: 200004
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    controller.quorum.fetch.timeout.ms: "400"
    group.consumer.heartbeat.interval.ms: "400"
    group.consumer.session.timeout.ms: "1200"
    min.insync.replicas: "3"
    offsets.commit.timeout.ms: "800"
  bugs: [unfenced-commit]
network:
  latency: 5ms
topics:
  - name: orders
    partitions: 3
    replication: 3
consumers:
  - name: billing
    count: 2
    group: billing
    config:
      auto.commit.interval.ms: "200"
      group.protocol: consumer
      metadata.max.age.ms: "2000"
faults:
  - {at: 5.3s, power-loss: broker-3}
