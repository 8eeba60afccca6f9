# reaches: a sentinel that was lost and written again
description: A deposed leader acknowledges the lab's sentinel, and an unclean successor lacks it.
duration: 15s
seed: 7340000452
cluster:
  brokers: 3
  controllers: 1
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.quorum.request.timeout.ms: "400"
    unclean.leader.election.enable: "true"
network:
  latency: 5ms
topics:
  - name: orders
    replication: 3
faults:
  - {at: 200ms, delay: broker-3, by: 300ms}
  - {at: 14.3s, isolate: controller-1}
