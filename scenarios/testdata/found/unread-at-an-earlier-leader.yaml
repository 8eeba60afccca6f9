# reaches: nonmonotonic-send by enable.idempotence=false
description: A record waits unread at an earlier leader, which leads again after a later one was written.
duration: 11s
seed: 735000003569
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 2
  controllers: 1
  config:
    leader.imbalance.check.interval.seconds: "2"
topics:
  - name: orders
    partitions: 3
    replication: 2
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    config:
      enable.idempotence: "false"
faults:
  - {at: 2.424s, every: 2.64s, stop: broker-1, for: 302ms}
  - {at: 5.5s, delay: broker-2, from: controllers, by: 100ms}
  - {at: 9.254s, isolate: broker-2, from: brokers, for: 927ms}
allow: [nonmonotonic-send, duplicate]
