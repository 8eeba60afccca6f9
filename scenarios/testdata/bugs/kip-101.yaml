duration: 15s
seed: 100015
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    leader.imbalance.check.interval.seconds: "2"
  bugs: [kip-101]
topics:
  - name: orders
    replication: 3
producers:
  - name: shop
    rate: 5.0
faults:
  - {at: 601ms, every: 1.209s, power-loss: leader(orders/0), for: 524ms}
heal: majority
