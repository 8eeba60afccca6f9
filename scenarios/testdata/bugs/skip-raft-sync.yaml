duration: 2s
seed: 100052
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 1
  bugs: [skip-raft-sync]
topics:
  - name: orders
    replication: 1
faults:
  - {at: 1.6s, power-loss: controllers}
