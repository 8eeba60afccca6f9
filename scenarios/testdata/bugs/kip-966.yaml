duration: 7s
seed: 200001
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  config:
    min.insync.replicas: "3"
  bugs: [kip-966]
topics:
  - name: orders
    partitions: 2
    replication: 2
producers:
  - name: shop
    rate: 20.0
faults:
  - {at: 5.6s, wipe: broker-3}
  - {at: 6.2s, wipe: broker-1}
allow: [lost-write, inconsistent-offsets, not-linearizable]
