# reaches: a sentinel that was lost and written again
description: A leader is fenced just after the healing, when its log has been read, and an unclean successor lacks the sentinel.
duration: 12s
seed: 785000007057
cluster:
  brokers: 3
  controllers: 1
  start-time: 0s
  recovery-time: {partition: 3ms, gib: 2s}
  request-time: 300us
  config:
    broker.heartbeat.interval.ms: "266"
    broker.session.timeout.ms: "800"
    controller.quorum.request.timeout.ms: "400"
    unclean.leader.election.enable: "true"
topics:
  - name: orders
    replication: 3
consumers:
  - name: billing
    count: 1
    group: billing
faults:
  - {at: 5.4s, kill: broker-3, for: 1.2s}
  - {at: 5.665s, delay: controller-1, by: 152ms}
allow: [lost-commit, nonmonotonic-poll]
