# Mistakes that a person might make, each with a harm in mind. None may be dropped or replaced for how it fares.
- name: follower-starts-at-the-high-watermark
  area: replication
  in: replica.following.copy
  old: 'AdvanceStart(answer.LogStartOffset)'
  new: 'AdvanceStart(answer.HighWatermark)'
- name: follower-reports-what-it-has-not-synced
  area: replication
  in: replica.following.copy
  old: 'f.awaitFlush()'
  new: ''
- name: leader-acknowledges-before-its-sync
  area: replication
  in: replica.Partition.store
  old: 'p.log.FlushPending()'
  new: 'false'
- name: deposed-leader-acknowledges-what-waits
  area: replication
  in: replica.Partition.resign
  old: 'write.resolve(kerr.NotLeaderForPartition)'
  new: '_ = kerr.NotLeaderForPartition; write.resolve(nil)'
- name: high-watermark-moves-below-min-isr
  area: replication
  in: replica.Partition.advanceHighWatermark
  old: 'p.underMinISR()'
  new: 'false'
- name: consumers-read-past-the-high-watermark
  area: replication
  in: replica.cachedPartition.limit
  old: 'log.HighWatermark()'
  new: 'log.EndOffset()'
- name: write-acknowledged-one-offset-early
  area: replication
  in: replica.Partition.resolveWrites
  old: 'write.Appended.Last >= reached'
  new: 'write.Appended.Last > reached'
- name: leader-serves-an-older-epoch
  area: replication
  in: replica.Partition.checkEpoch
  old: 'senderEpoch == p.leaderEpoch'
  new: 'senderEpoch <= p.leaderEpoch'
- name: truncation-keeps-producers
  area: log
  in: log.Log.Truncate
  old: 'l.rebuildProducers()'
  new: ''
- name: truncation-keeps-epochs
  area: log
  in: log.Log.cutAfter
  old: 'l.epochs.dropFrom(s.end)'
  new: ''
- name: truncation-keeps-aborts
  area: log
  in: log.Log.cutAfter
  old: 'l.ended.cutAt(s.end)'
  new: ''
- name: one-batch-remembered
  area: log
  in: log.producer.remember
  old: 'len(p.batches) == rememberedBatches'
  new: 'len(p.batches) == 1'
- name: recovery-forgets-producers
  area: log
  in: log.recovery.scanSegment
  old: 'r.noteProducer(b)'
  new: ''
- name: flush-syncs-no-file
  area: log
  in: log.Log.planSync
  old: 'syncAll(files)'
  new: 'syncAll(files[:0])'
- name: retention-takes-half-the-time
  area: log
  in: log.Log.expireByTime
  old: 'l.config.Retention.Milliseconds()'
  new: 'l.config.Retention.Milliseconds()/2'
- name: aborted-record-supersedes-its-key
  area: log
  in: log.recordFilter.mapOffsets
  old: '&& !f.isAborted(b)'
  new: ''
- name: unclean-election-always-allowed
  area: controller
  in: controller.rules.elect
  old: 'p.Replicas, r.unclean}'
  new: 'p.Replicas, true}'
- name: unclean-election-before-the-elr
  area: controller
  in: controller.rules.elect
  old: 'p.ELR, len(p.ISR) == 0}'
  new: 'p.ELR, len(p.ISR) == 0 && !r.unclean}'
- name: unclean-restart-stays-eligible
  area: controller
  in: controller.state.register
  old: 's.withdraw(b.ID, unclean || previous == nil,'
  new: 's.withdraw(b.ID, false,'
- name: overtaken-proposal-accepted
  area: controller
  in: controller.state.checkISR
  old: 'case asked.PartitionEpoch < p.PartitionEpoch:'
  new: 'case false:'
- name: fenced-broker-joins-the-isr
  area: controller
  in: controller.state.isIneligible
  old: '!s.image.IsActive(member.BrokerID)'
  new: 'false'
- name: eligible-though-the-isr-commits-on
  area: controller
  in: controller.rules.eligible
  old: 'len(next.ISR) >= min('
  new: 'len(next.ISR) > min('
- name: removed-replica-stays-eligible
  area: controller
  in: controller.rules.next
  old: 'slices.Concat(want.distrusted, removed)'
  new: 'want.distrusted'
- name: producer-ids-given-twice
  area: controller
  in: controller.state.allocateProducerIDs
  old: 'Next: start + producerIDsPerBlock'
  new: 'Next: start'
- name: commit-answered-before-it-is-replicated
  area: group
  in: group.Coordinator.OffsetCommit
  old: 's.log.WhenCommitted(answer)'
  new: 'answer(nil)'
- name: earlier-generation-accepted
  area: group
  in: group.classicGroup.currentMember
  old: 'generation != g.generation'
  new: 'generation > g.generation'
- name: earlier-member-epoch-accepted
  area: group
  in: group.consumerGroup.checkCommit
  old: '!ok || req.Generation < since'
  new: '!ok && req.Generation < since'
- name: aborted-offsets-take-effect
  area: group
  in: group.offsetStore.endTransaction
  old: 'if !commit {'
  new: 'if false {'
- name: load-stops-at-the-high-watermark
  area: group
  in: coordinator.Shard.load
  old: 'max(offset, l.StartOffset()), l.EndOffset())'
  new: 'max(offset, l.StartOffset()), l.HighWatermark())'
- name: unreplicated-offsets-are-read
  area: group
  in: group.offsetStore.committedFor
  old: 'o.committed[groupID]'
  new: 'o.written[groupID]'
- name: loaded-members-never-time-out
  area: group
  in: group.classicGroup.start
  old: 'm.renewSession()'
  new: '_ = m'
- name: partition-given-before-it-is-released
  area: group
  in: group.consumerGroup.advance
  old: 'g.holders[p] == 0'
  new: 'g.holders[p] <= 1'
- name: markers-before-the-decision-is-replicated
  area: transaction
  in: txn.shard.finish
  old: 's.log.WhenCommitted('
  new: 'func(now func(*kerr.Error)) { now(nil) }('
- name: end-answered-before-it-is-replicated
  area: transaction
  in: txn.shard.decide
  old: 's.log.WhenCommitted(func(err *kerr.Error) { done(t.successor(), err) })'
  new: 'done(t.successor(), nil)'
- name: timeout-does-not-fence
  area: transaction
  in: txn.shard.fence
  old: 's.version() < bumpingVersion'
  new: 'false'
- name: fenced-producer-may-end
  area: transaction
  in: txn.transaction.judgeEnd
  old: 'sender.epoch != t.producer.epoch'
  new: 'false'
- name: fenced-producer-may-write
  area: transaction
  in: txn.transaction.admits
  old: 'p.epoch != t.producer.epoch'
  new: 'false'
- name: new-coordinator-sends-no-markers
  area: transaction
  in: txn.shard.Start
  old: 's.finish(t)'
  new: ''
- name: refused-marker-counts-as-written
  area: transaction
  in: txn.writtenIn
  old: 'p.ErrorCode == 0'
  new: 'true'
- name: marker-answered-before-it-is-replicated
  area: transaction
  in: api.Handlers.writeTxnMarkers
  old: 'replica.AcksAll'
  new: '1'
