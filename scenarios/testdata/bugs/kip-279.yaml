duration: 7s
seed: 100032
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.socket.timeout.ms: 750
    controller.quorum.fetch.timeout.ms: "750"
    min.insync.replicas: "2"
  bugs: [kip-279]
topics:
  - name: orders
    partitions: 2
    replication: 2
producers:
  - name: till
    rate: 10.0
    config:
      acks: "1"
faults:
  - {at: 1.187s, pause: broker-3, for: 3.427s}
  - {at: 4.6s, pause: broker-1}
allow: [lost-write, inconsistent-offsets]
