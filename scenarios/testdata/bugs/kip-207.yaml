duration: 5s
seed: 200001
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    min.insync.replicas: "3"
  bugs: [kip-207]
topics:
  - name: orders
    replication: 2
producers:
  - name: shop
    rate: 20.0
faults:
  - {at: 3.6s, wipe: broker-1}
