# reaches: lost-write by delete.retention.ms
description: A replica is away while tombstones are written and cleaned away, and then leads with the values that they deleted.
duration: 40s
cluster:
  start-time: 0s
  recovery-time: {}
  request-time: 0s
  brokers: 3
  controllers: 1
  config: {log.cleaner.backoff.ms: 500, broker.session.timeout.ms: 4000, controller.socket.timeout.ms: 2000, broker.heartbeat.interval.ms: 1000}
topics:
  - name: orders
    replicas: [[1, 2, 3]]
    config: {cleanup.policy: compact, segment.ms: 1000, delete.retention.ms: 1000, min.cleanable.dirty.ratio: 0.01}
producers: [{name: shop, rate: 10, size: 20, keys: 100, tombstones: 0.5}]
faults:
  - {at: 8s, kill: broker-2, for: 20s}
  - {at: 37s, move-leader: orders/0, to: [2]}
allow: [lost-write]
