package rare

// Elections and registration, on the controller.
const (
	ElectedFromISR                 Path = "elected-from-isr"
	ElectedFromELR                 Path = "elected-from-elr"
	ElectedLastKnownLeader         Path = "elected-last-known-leader"
	ElectedUnclean                 Path = "elected-unclean"
	NobodyToElect                  Path = "nobody-to-elect"
	UncleanRestartLeavesELR        Path = "unclean-restart-leaves-elr"
	RegistrationWaitsForOldSession Path = "registration-waits-for-old-session"
)

// Changes of the ISR.
const (
	ProposalFromOldIncarnation           Path = "proposal-from-old-incarnation"
	ProposalFromOldLeader                Path = "proposal-from-old-leader"
	ProposalOvertaken                    Path = "proposal-overtaken"
	ProposalReplacesLeader               Path = "proposal-replaces-leader"
	ProposalNamesInactiveBroker          Path = "proposal-names-inactive-broker"
	ProposalNamesRestartedBroker         Path = "proposal-names-restarted-broker"
	ProposalRolledBack                   Path = "proposal-rolled-back"
	ISRJoinWaitsForEpochStart            Path = "isr-join-waits-for-epoch-start"
	HighWatermarkWaitsForProposedReplica Path = "high-watermark-waits-for-proposed-replica"
)

// Leader epochs and truncation.
const (
	RequestFromOlderEpoch               Path = "request-from-older-epoch"
	RequestFromNewerEpoch               Path = "request-from-newer-epoch"
	FollowerKeepsTailAboveHighWatermark Path = "follower-keeps-tail-above-high-watermark"
	LeadsWhileSyncing                   Path = "leads-while-syncing"
	DivergedInUnknownEpoch              Path = "diverged-in-unknown-epoch"
	DivergedInSharedEpoch               Path = "diverged-in-shared-epoch"
	FollowerBehindLeadersStart          Path = "follower-behind-leaders-start"
	TruncationDropsSegments             Path = "truncation-drops-segments"
	TruncationBelowFirstSegment         Path = "truncation-below-first-segment"
	TruncationBelowHighWatermark        Path = "truncation-below-high-watermark"
	LatestOffsetWithheld                Path = "latest-offset-withheld"
	ConsumerSentToFollower              Path = "consumer-sent-to-follower"
)

// Idempotent producers.
const (
	UnknownProducerInMidSequence Path = "unknown-producer-in-mid-sequence"
	DuplicateBatch               Path = "duplicate-batch"
	BatchOutOfSequence           Path = "batch-out-of-sequence"
	ProducerEpochRaised          Path = "producer-epoch-raised"
	ProducerOutlivesItsRecords   Path = "producer-outlives-its-records"
	RetryReachesTruncatedReplica Path = "retry-reaches-truncated-replica"
)

// Recovery of a log.
const (
	RecoveryResumesTruncation Path = "recovery-resumes-truncation"
	RecoveryPointWithdrawn    Path = "recovery-point-withdrawn"
	RecoveryCutsDamagedTail   Path = "recovery-cuts-damaged-tail"
	RecoveryKeepsSoundTail    Path = "recovery-keeps-sound-tail"
	RecoverySetsLogAside      Path = "recovery-sets-log-aside"
)

// The metadata quorum.
const (
	QuorumLeaderDeposed       Path = "quorum-leader-deposed"
	QuorumLeaderHandsOver     Path = "quorum-leader-hands-over"
	VoterRestartsFromSnapshot Path = "voter-restarts-from-snapshot"
	VoterIsSentSnapshot       Path = "voter-is-sent-snapshot"
	VoterOverwritesEntries    Path = "voter-overwrites-entries"
	ControllerAbandonsAnswer  Path = "controller-abandons-answer"
)

// Rebalances of classic groups.
const (
	RebalanceInterruptsSync             Path = "rebalance-interrupts-sync"
	MemberMissesJoin                    Path = "member-misses-join"
	RebalanceEmptiesGroup               Path = "rebalance-empties-group"
	RebalanceWaitsForStaticMembers      Path = "rebalance-waits-for-static-members"
	MemberMissesSync                    Path = "member-misses-sync"
	AssignmentNotStored                 Path = "assignment-not-stored"
	JoinAnsweredAgain                   Path = "join-answered-again"
	StaticMemberReturnsInRebalance      Path = "static-member-returns-in-rebalance"
	StaticMemberReturnsWithoutRebalance Path = "static-member-returns-without-rebalance"
	StaticReplacementTimesOut           Path = "static-replacement-times-out"
)

// Rebalances under the consumer protocol, and commits under both.
const (
	MemberMustRevoke        Path = "member-must-revoke"
	MemberWaitsForPartition Path = "member-waits-for-partition"
	MemberMissedItsEpoch    Path = "member-missed-its-epoch"
	MemberEpochFenced       Path = "member-epoch-fenced"
	InstanceStillHeld       Path = "instance-still-held"
	InstanceTakenOver       Path = "instance-taken-over"
	MemberSessionExpires    Path = "member-session-expires"
	MemberRevokesTooLate    Path = "member-revokes-too-late"
	CommitFenced            Path = "commit-fenced"
)

// Commits and transactions that a fault overtakes.
const (
	CommitFromBeforeRejoin            Path = "commit-from-before-rejoin"
	MarkerTruncated                   Path = "marker-truncated"
	DecisionFinishedByNextCoordinator Path = "decision-finished-by-next-coordinator"
	MarkerSentAgain                   Path = "marker-sent-again"
	MarkerVoidsVerification           Path = "marker-voids-verification"
	TransactionTimesOut               Path = "transaction-times-out"
	FencedProducerGoesOn              Path = "fenced-producer-goes-on"
	EndOfTransactionRepeated          Path = "end-of-transaction-repeated"
)

// All lists the name of every path.
func All() []string {
	var names []string
	for _, path := range []Path{
		ElectedFromISR, ElectedFromELR, ElectedLastKnownLeader, ElectedUnclean,
		NobodyToElect, UncleanRestartLeavesELR, RegistrationWaitsForOldSession,
		ProposalFromOldIncarnation, ProposalFromOldLeader, ProposalOvertaken, ProposalReplacesLeader,
		ProposalNamesInactiveBroker, ProposalNamesRestartedBroker, ProposalRolledBack, ISRJoinWaitsForEpochStart,
		HighWatermarkWaitsForProposedReplica,
		RequestFromOlderEpoch, RequestFromNewerEpoch, FollowerKeepsTailAboveHighWatermark, LeadsWhileSyncing,
		DivergedInUnknownEpoch, DivergedInSharedEpoch, FollowerBehindLeadersStart,
		TruncationDropsSegments, TruncationBelowFirstSegment, TruncationBelowHighWatermark, LatestOffsetWithheld,
		ConsumerSentToFollower,
		UnknownProducerInMidSequence, DuplicateBatch, BatchOutOfSequence, ProducerEpochRaised,
		ProducerOutlivesItsRecords, RetryReachesTruncatedReplica,
		RecoveryResumesTruncation, RecoveryPointWithdrawn, RecoveryCutsDamagedTail, RecoveryKeepsSoundTail,
		RecoverySetsLogAside,
		QuorumLeaderDeposed, QuorumLeaderHandsOver, VoterRestartsFromSnapshot,
		VoterIsSentSnapshot, VoterOverwritesEntries, ControllerAbandonsAnswer,
		RebalanceInterruptsSync, MemberMissesJoin, RebalanceEmptiesGroup, RebalanceWaitsForStaticMembers,
		MemberMissesSync, AssignmentNotStored, JoinAnsweredAgain, StaticMemberReturnsInRebalance,
		StaticMemberReturnsWithoutRebalance, StaticReplacementTimesOut,
		MemberMustRevoke, MemberWaitsForPartition, MemberMissedItsEpoch, MemberEpochFenced,
		InstanceStillHeld, InstanceTakenOver, MemberSessionExpires, MemberRevokesTooLate,
		CommitFenced,
		CommitFromBeforeRejoin, MarkerTruncated, DecisionFinishedByNextCoordinator, MarkerSentAgain, MarkerVoidsVerification,
		TransactionTimesOut, FencedProducerGoesOn, EndOfTransactionRepeated,
	} {
		names = append(names, string(path))
	}
	return names
}
