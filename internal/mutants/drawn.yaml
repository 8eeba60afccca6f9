# Drawn by -draw 1 from 2097 sites. None may be dropped or replaced for how it fares.
- name: flip-TopicConfig.admit-7
  area: replication
  in: replica.TopicConfig.admit
  old: err != nil
  nth: 2
  new: err == nil
- name: flip-session.conclude-8
  area: replication
  in: replica.session.conclude
  old: result.LogStartOffset != cp.toldStartOffset
  new: result.LogStartOffset == cp.toldStartOffset
- name: flip-cachedPartition.read-5
  area: replication
  in: replica.cachedPartition.read
  old: err != nil
  nth: 1
  new: err == nil
- name: flip-ErrorCode-1
  area: replication
  in: replica.ErrorCode
  old: err == nil
  new: err != nil
- name: drop-fetcher.markChanged-1
  area: replication
  in: replica.fetcher.markChanged
  old: f.fetchSoon()
  new: _ = func() { f.fetchSoon() }
- name: drop-fetcher.close-5
  area: replication
  in: replica.fetcher.close
  old: f.client.Close()
  new: _ = func() { f.client.Close() }
- name: flip-following.reject-1
  area: replication
  in: replica.following.reject
  old: f.rejectedAt != end
  new: f.rejectedAt == end
  harmless: It decides only whether a warning is logged. The follower backs off either way.
- name: flip-Partition.HighWatermarkIsCurrent-2
  area: replication
  in: replica.Partition.HighWatermarkIsCurrent
  old: p.log.HighWatermark() >= p.leading.epochStart
  new: p.log.HighWatermark() < p.leading.epochStart
- name: drop-OpenStore-10
  area: log
  in: log.OpenStore
  old: done(s)
  new: _ = func() { done(s) }
- name: flip-recovery.list-3
  area: log
  in: log.recovery.list
  old: len(r.segments) > 0
  new: len(r.segments) <= 0
- name: flip-recovery.finish-7
  area: log
  in: log.recovery.finish
  old: l.EndOffset() > point
  new: l.EndOffset() <= point
  harmless: It decides only whether the recovery is logged, after that has been done.
- name: drop-round.fill-7
  area: log
  in: log.round.fill
  old: r.swap(c, discard)
  new: _ = func() { r.swap(c, discard) }
- name: flip-Log.announceStart-1
  area: log
  in: log.Log.announceStart
  old: l.store.startMoved != nil
  new: l.store.startMoved == nil
- name: drop-Log.enqueue-2
  area: log
  in: log.Log.enqueue
  old: l.beginTask()
  new: _ = func() { l.beginTask() }
- name: flip-Log.Truncate-3
  area: log
  in: log.Log.Truncate
  old: offset >= l.EndOffset()
  new: offset < l.EndOffset()
- name: drop-Log.Reset-8
  area: log
  in: log.Log.reset
  old: l.announceStart(oldStart, reason, true)
  new: _ = func() { l.announceStart(oldStart, reason, true) }
- name: flip-state.alterISR-2
  area: controller
  in: controller.state.alterISR
  old: why != nil
  new: why == nil
- name: flip-describeISRChange-1
  area: controller
  in: controller.describeISRChange
  old: len(dropped) == 0
  new: len(dropped) != 0
  harmless: It changes only the words in which the controller logs a change of ISR.
- name: flip-Controller.decide-5
  area: controller
  in: controller.Controller.decide
  old: oldest != nil
  new: oldest == nil
- name: drop-state.shutDown-2
  area: controller
  in: controller.state.shutDown
  old: s.withdraw(b.ID, false, fmt.Sprintf("broker %d is shutting down", b.ID))
  new: _ = func() { s.withdraw(b.ID, false, fmt.Sprintf("broker %d is shutting down", b.ID)) }
- name: drop-state.listReassignments-6
  area: controller
  in: controller.state.listReassignments
  old: list(t, asked.Partitions)
  new: _ = func() { list(t, asked.Partitions) }
  missed: No drawn client lists the reassignments of named partitions.
- name: flip-state.register-1
  area: controller
  in: controller.state.register
  old: req.ClusterID != ""
  new: req.ClusterID == ""
- name: drop-state.register-13
  area: controller
  in: controller.state.register
  old: delete(s.sessions, b.ID)
  new: _ = func() { delete(s.sessions, b.ID) }
  harmless: The session that is kept gets a new deadline in the next line. Of its other fields, the heartbeat that unfences the broker sets one, and the shutdown that reads the other sets it first.
- name: drop-state.register-14
  area: controller
  in: controller.state.register
  old: s.renewSession(b.ID)
  new: _ = func() { s.renewSession(b.ID) }
  missed: A second process must register under the same id before the first has sent a heartbeat.
- name: flip-classicGroup.electLeader-4
  area: group
  in: group.classicGroup.electLeader
  old: i >= 0
  nth: 2
  new: i < 0
  missed: A static leader must miss a rebalance, and the group is then only slower to settle.
- name: flip-consumerGroup.checkCommit-2
  area: group
  in: group.consumerGroup.checkCommit
  old: m == nil
  new: m != nil
- name: flip-consumerGroup.member-1
  area: group
  in: group.consumerGroup.member
  old: instanceID != nil
  new: instanceID == nil
- name: flip-consumerKeyHasName-2
  area: group
  in: group.consumerKeyHasName
  old: recordType != consumerTargetEpochRecord
  new: recordType == consumerTargetEpochRecord
- name: flip-shard.commitOffsets-3
  area: group
  in: group.shard.commitOffsets
  old: err != nil
  nth: 2
  new: err == nil
- name: drop-Coordinator.fetchOffsets-6
  area: group
  in: group.Coordinator.fetchOffsets
  old: withholdPending(topics, s.offsets.pendingFor(asked.Group))
  new: _ = func() { withholdPending(topics, s.offsets.pendingFor(asked.Group)) }
- name: drop-shard.addOrVerify-2
  area: group
  in: group.shard.addOrVerify
  old: done(nil)
  new: _ = func() { done(nil) }
  missed: It needs a second offset commit in one transaction. After a retry, the lab's pipeline only times out and aborts.
- name: flip-Shard.replayFrom-4
  area: group
  in: coordinator.Shard.replayFrom
  old: err == nil
  nth: 2
  new: err != nil
- name: flip-transaction.judgeBumpingEnd-5
  area: transaction
  in: txn.transaction.judgeBumpingEnd
  old: sender == t.successor()
  new: sender != t.successor()
  missed: It swaps two refusals while a transaction ends, and the lab's producer starts anew after either.
- name: flip-Coordinator.InitProducerID-4
  area: transaction
  in: txn.Coordinator.InitProducerID
  old: err != kerr.InvalidRequest
  new: err == kerr.InvalidRequest
  missed: A producer must ask for a timeout that the broker forbids, which a scenario refuses.
- name: flip-Coordinator.InitProducerID-11
  area: transaction
  in: txn.Coordinator.InitProducerID
  old: t.state == ongoing
  new: t.state != ongoing
- name: flip-transaction.recognises-2
  area: transaction
  in: txn.transaction.recognises
  old: claimed.id == t.producer.id
  new: claimed.id != t.producer.id
  missed: It fences a producer that asks for a new epoch. The lab's producer starts anew, and no check asks who fenced it.
- name: flip-markerSender.route-1
  area: transaction
  in: txn.markerSender.route
  old: state == nil
  new: state != nil
- name: drop-markerSender.account-2
  area: transaction
  in: txn.markerSender.account
  old: m.host.After(retryBackoff, func() { m.route(e, again) })
  new: _ = func() { m.host.After(retryBackoff, func() { m.route(e, again) }) }
- name: flip-transaction.commits-2
  area: transaction
  in: txn.transaction.commits
  old: t.state == completeCommit
  new: t.state != completeCommit
- name: flip-Request.refusalsIn-3
  area: transaction
  in: txn/verification.Request.refusalsIn
  old: err == kerr.ProducerFenced
  new: err != kerr.ProducerFenced
