name: durability
description: Three outages that only acks=all, min.insync.replicas=2 and clean elections together survive without loss.
duration: 45s
cluster:
  brokers: 3
  controllers: 1
  config:
    min.insync.replicas: 2
    unclean.leader.election.enable: false
    broker.session.timeout.ms: 2000
    broker.heartbeat.interval.ms: 500
    replica.lag.time.max.ms: 3000
topics:
  - {name: orders, replicas: [[1, 2, 3]]}
producers:
  - {name: shop, rate: 20, config: {acks: all, request.timeout.ms: 2000, metadata.max.age.ms: 1000}}
faults:
  # A leader that only its clients can reach goes on acknowledging, unless acks=all.
  - {at: 2s, isolate: leader(orders/0), from: [brokers, controllers], for: 4s}
  # A leader with no followers holds the only copy, unless min.insync.replicas=2, and then loses power.
  - {at: 12s, isolate: followers(orders/0), for: 8s}
  - {at: 19s, power-loss: leader(orders/0), for: 1s}
  # Only a stale replica is left. It leads if unclean elections are on.
  - {at: 27s, stop: broker-3, for: 6s}
  - {at: 32s, kill: [broker-1, broker-2], for: 9s}
