duration: 9s
seed: 100032
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.socket.timeout.ms: 400
    leader.imbalance.check.interval.seconds: "2"
  bugs: [kip-497]
network:
  latency: 2ms
topics:
  - name: orders
    replication: 3
producers:
  - name: till
    rate: 10.0
faults:
  - {at: 1s, every: 800ms, pause: broker-1, for: 600ms}
  - {at: 6.8s, delay: broker-2, from: brokers, by: 16ms}
