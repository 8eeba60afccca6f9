duration: 9s
seed: 100015
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  bugs: [forget-producers]
topics:
  - name: orders
    partitions: 3
    replication: 3
producers:
  - name: shop
    rate: 5.0
    size: 20
    keys: 8
    config:
      max.in.flight.requests.per.connection: "1"
      request.timeout.ms: "400"
faults:
  - {at: 600ms, every: 1.2s, power-loss: leader(orders/0)}
