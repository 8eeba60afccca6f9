name: consumer-passed-records-whose-marker-was-lost
description: A consumer passes aborted records, an unclean election loses their marker, and the producer's next commit makes them visible.
duration: 20s
seed: 6288
cluster:
  brokers: 5
  config:
    broker.heartbeat.interval.ms: "333"
    broker.session.timeout.ms: "1000"
    controller.quorum.election.timeout.ms: "250"
    controller.quorum.fetch.timeout.ms: "500"
    controller.quorum.request.timeout.ms: "500"
    eligible.leader.replicas.version: "0"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    metadata.log.max.record.bytes.between.snapshots: "1000"
    min.insync.replicas: "1"
    replica.fetch.backoff.ms: "200"
    replica.lag.time.max.ms: "3000"
    replica.socket.timeout.ms: "2000"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "500"
    transaction.state.log.num.partitions: "1"
    transaction.version: "2"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
disk:
  writeback: 1s
topics:
  - name: orders
    partitions: 1
    replication: 3
    config:
      segment.ms: "500"
producers:
  - name: shop
    rate: 10.0
    size: 20
    transaction: {records: 3, aborts: 0.2}
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "500"
      transaction.timeout.ms: "1000"
consumers:
  - name: audit
    config:
      isolation.level: read_committed
      metadata.max.age.ms: "2000"
      request.timeout.ms: "2000"
faults:
  - {at: 272ms, disk-slow: leader(orders/0), by: 10ms}
  - {at: 867ms, every: 1.908s, delay: brokers, by: 3.22s, api: AlterPartition, for: 1.908s}
  - {at: 933ms, delay: leader(orders/0), one-way: true, by: 54ms}
  - {at: 1.147s, delay: brokers, by: 1.609s, api: AlterPartition}
  - {at: 1.151s, delay: leader(orders/0), one-way: true, by: 249ms, api: BrokerHeartbeat, for: 298ms}
  - {at: 3.074s, every: 2.493s, delay: broker-2, from: brokers, by: 124ms, for: 1.87s}
  - {at: 3.215s, every: 4.328s, kill: leader(orders/0), for: 4.328s}
  - {at: 10.369s, kill: leader(orders/0), for: 58ms}
  - {at: 15.593s, delay: leader(orders/0), one-way: true, by: 199ms, api: BrokerHeartbeat, for: 2.593s}
  - {"on": isr-proposed, power-loss: broker-1, for: 82ms}
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
