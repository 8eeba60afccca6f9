name: restarts
description: One broker is killed again and again, to measure what Apache Kafka takes to start and to recover. See docs/internals/fidelity.md.
duration: 40s
cluster:
  brokers: 1
  controllers: 1
  config: {broker.session.timeout.ms: 2500} # so that no start waits for the old session
network: {latency: 1us}
topics:
  - {name: orders, partitions: 1}
producers:
  - {name: shop, rate: 100, round-robin: true, config: {linger.ms: 0}}
faults:
  - {at: 10s, every: 9s, kill: broker-1, for: 2500ms}
