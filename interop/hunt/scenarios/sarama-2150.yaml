description: Leaders move under a slow link, which hangs the producer of sarama 1.32 (its issue 2150).
duration: 5s
seed: 6
cluster:
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "100"
    broker.session.timeout.ms: "600"
    controller.quorum.election.timeout.ms: "100"
    controller.quorum.fetch.timeout.ms: "200"
    controller.quorum.request.timeout.ms: "400"
    default.replication.factor: "3"
    group.consumer.assignment.interval.ms: "0"
    group.consumer.heartbeat.interval.ms: "100"
    group.consumer.min.heartbeat.interval.ms: "100"
    group.consumer.min.session.timeout.ms: "5000"
    group.consumer.session.timeout.ms: "5000"
    group.initial.rebalance.delay.ms: "0"
    group.min.session.timeout.ms: "100"
    min.insync.replicas: "2"
    num.partitions: "4"
    offsets.topic.num.partitions: "3"
    replica.fetch.backoff.ms: "25"
    replica.fetch.wait.max.ms: "50"
    replica.lag.time.max.ms: "2000"
    transaction.abort.timed.out.transaction.cleanup.interval.ms: "200"
    transaction.state.log.num.partitions: "3"
topics:
  - name: orders
    partitions: 4
  - name: invoices
    partitions: 4
services:
  - name: oldsarama
    reads: orders
    writes: invoices
    group: hunt
faults:
  - {at: 3.3s, delay: oldsarama, by: 50ms}
  - {at: 3.3s, every: 400ms, move-leader: invoices/0}
budget: {brokers: 1}
