name: retention
description: A consumer is slower than its producer, and retention deletes records before it gets to them. It skips them without an error.
duration: 30s
cluster:
  brokers: 3
  config:
    min.insync.replicas: 2
    log.retention.check.interval.ms: 1000
    log.initial.task.delay.ms: 0
topics:
  - name: orders
    partitions: 1
    replication: 3
    config: {retention.ms: 8000, segment.ms: 1000}
producers:
  - {name: shop, topic: orders, rate: 20, size: 100}
consumers:
  # A small fetch keeps it from reading far ahead of its work.
  - {name: audit, topic: orders, processing: 150ms, config: {max.partition.fetch.bytes: 1000}}
expect: [poll-skip]
