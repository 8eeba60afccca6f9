name: exactly-once
description: A pipeline's member crashes and another freezes, each after writing its output, and every input still has one output.
duration: 40s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    offsets.topic.num.partitions: 3
    transaction.state.log.num.partitions: 3
topics:
  - {name: orders, partitions: 4, replication: 3}
  - {name: invoices, partitions: 2, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 20, keys: 100}
pipelines:
  - name: billing
    count: 2
    from: orders
    to: invoices
    guarantee: exactly-once
    # The members are always busy, so a fault finds them between an output and its commit.
    processing: 120ms
    config: {session.timeout.ms: 6000, heartbeat.interval.ms: 1000, max.poll.records: 20}
consumers:
  - {name: audit, topic: invoices, config: {isolation.level: read_committed}}
faults:
  - {at: 8s, kill: billing-1, for: 2s}
  - {at: 24s, pause: billing-2, for: 12s}
