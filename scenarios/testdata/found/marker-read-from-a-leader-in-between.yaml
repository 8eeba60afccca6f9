name: marker-read-from-a-leader-in-between
description: A consumer passes a marker of one leader, and the next has a record at that offset.
duration: 17s
seed: 8860
cluster:
  brokers: 5
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "500"
    broker.session.timeout.ms: "1500"
    controller.quorum.election.timeout.ms: "375"
    controller.quorum.fetch.timeout.ms: "750"
    controller.quorum.request.timeout.ms: "750"
    leader.imbalance.check.interval.seconds: "2"
    log.cleaner.backoff.ms: "1000"
    log.initial.task.delay.ms: "0"
    log.retention.check.interval.ms: "1000"
    min.insync.replicas: "2"
    replica.fetch.backoff.ms: "20"
    replica.fetch.max.bytes: "300"
    replica.lag.time.max.ms: "4500"
    replica.socket.timeout.ms: "3000"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "750"
    transaction.state.log.num.partitions: "2"
    transaction.version: "1"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    partitions: 2
    replication: 3
producers:
  - name: shop
    rate: 20.0
    size: 20
    transaction: {records: 3, aborts: 0.5}
    config:
      delivery.timeout.ms: "10000"
      max.block.ms: "2000"
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
      transaction.timeout.ms: "9000"
consumers:
  - name: audit
    config:
      metadata.max.age.ms: "2000"
      request.timeout.ms: "3000"
faults:
  - {at: 171ms, delay: brokers, by: 2.647s, api: WriteTxnMarkers, count: 1}
  - {at: 260ms, delay: shop-1, one-way: true, by: 3.032s, api: InitProducerId, count: 3}
  - {at: 1.137s, every: 2.489s, pause: shop-1, for: 978ms}
  - {at: 2.39s, every: 2.223s, partition: [[broker-4], [brokers, controllers]], for: 1.667s}
  - {at: 2.506s, every: 4.235s, partition: [[any-broker], [brokers, controllers]], for: 4.235s}
  - {at: 3.938s, pause: shop-1, for: 398ms}
  - {at: 5.392s, every: 6.191s, wipe: follower(orders/1), for: 4.643s}
  - {at: 6.552s, every: 6.568s, kill: active-controller, for: 6.568s}
  - {"on": broker-fenced, nth: 2, kill: active-controller, for: 4.367s}
  - {"on": isr-expanded, nth: 3, wipe: leader(orders/1), for: 4.446s}
  - {"on": isr-proposed, nth: 2, wipe: leader(orders/1), for: 229ms}
  - {"on": isr-proposed, after: 1ms, partition: [[leader(orders/1)], [brokers, controllers]], for: 301ms}
heal: majority
allow: [lost-write, duplicate, inconsistent-offsets, phantom, aborted-read, nonmonotonic-send, poll-skip, nonmonotonic-poll, not-linearizable, unseen, double-ownership, zombie-commit, lost-commit, torn-transaction, stuck, invariant]
