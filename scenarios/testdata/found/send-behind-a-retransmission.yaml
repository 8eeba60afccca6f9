# reaches: nonmonotonic-send by acks=0
description: A record that is sent just after a cut waits behind what its connection has yet to send again.
duration: 14s
seed: 729000000188
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.socket.timeout.ms: 500
network:
  latency: 5ms
topics:
  - name: orders
    replication: 3
producers:
  - name: shop
    rate: 20.0
    size: 20
    config:
      acks: "0"
      max.in.flight.requests.per.connection: "1"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
faults:
  - {at: 2.1s, kill: broker-1, for: 100ms}
  - {at: 8.3s, isolate: shop-1, for: 3.1s}
heal: majority
allow: [nonmonotonic-send]
