# reaches: a value that was compacted for a write that was lost
description: A replica compacts old values away, is cut back below the new ones after an unclean election, and then leads.
duration: 8s
seed: 918273641600
cluster:
  brokers: 3
  start-time: 0s
  recovery-time: {partition: 0s, gib: 0s}
  request-time: 0s
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    controller.socket.timeout.ms: "750"
    log.cleaner.backoff.ms: "1000"
    transaction.state.log.num.partitions: "2"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    replication: 3
    config:
      cleanup.policy: compact
      segment.ms: "500"
producers:
  - name: shop
    rate: 20.0
    size: 20
    keys: 8
    transaction: {records: 8}
faults:
  - {at: 1.425s, every: 2.012s, stop: leader(orders/0), for: 1.709s}
  - {at: 4.042s, wipe: broker-3}
allow: [lost-write, not-linearizable, inconsistent-offsets, torn-transaction, aborted-read]
