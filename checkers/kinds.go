package checkers

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers/internal/outcome"

	"github.com/brokerlab/brokerlab/checkers/internal/detect"
)

// Kind is a kind of anomaly, by the name that scenarios and results use.
type Kind string

// The kinds of anomaly.
const (
	LostWrite           Kind = "lost-write"
	Duplicate           Kind = "duplicate"
	InconsistentOffsets Kind = "inconsistent-offsets"
	Phantom             Kind = "phantom"
	AbortedRead         Kind = "aborted-read"
	NonmonotonicSend    Kind = "nonmonotonic-send"
	PollSkip            Kind = "poll-skip"
	NonmonotonicPoll    Kind = "nonmonotonic-poll"
	NotLinearizable     Kind = "not-linearizable"
	Unseen              Kind = "unseen"
	DoubleOwnership     Kind = "double-ownership"
	ZombieCommit        Kind = "zombie-commit"
	LostCommit          Kind = "lost-commit"
	TornTransaction     Kind = "torn-transaction"
	FencedCommit        Kind = "fenced-commit"
	Stuck               Kind = "stuck"
	Invariant           Kind = "invariant"
	Storm               Kind = "storm"
	LostInput           Kind = "lost-input"
	RepeatedInput       Kind = "repeated-input"
	StalledInput        Kind = "stalled-input"
	LostOutput          Kind = "lost-output"
	RepeatedOutput      Kind = "repeated-output"
	ServiceCrash        Kind = "service-crash"
	Redelivery          Kind = "redelivery"
	StaleRead           Kind = "stale-read"
)

// kindRow is all that the checkers know of a kind.
type kindRow struct {
	kind Kind
	find func(*detect.Detector) detect.Findings
	note bool
	// objective names the one that counts it, if any. aftermath says that a loss alone can bring it about.
	objective string
	aftermath bool
	// meaning defines it. one and several open an explanation, and say what its count counts.
	meaning, one, several string
}

// kinds is in the order in which a result lists its anomalies.
var kinds = []kindRow{{
	kind: LostWrite, find: (*detect.Detector).LostWrites, objective: outcome.Lost,
	meaning: "An acknowledged record is missing from the final log, and neither retention nor compaction explains it.",
	one:     "An acknowledged record is missing from the final log", several: "%d acknowledged records are missing from the final log",
}, {
	kind: Duplicate, find: (*detect.Detector).Duplicates, objective: outcome.Repeated,
	meaning: "One record stands at two offsets, or an exactly-once pipeline wrote two outputs for one input.",
	one:     "A record stands at a second offset", several: "%d records are further copies of one at a lower offset",
}, {
	kind: InconsistentOffsets, find: (*detect.Detector).InconsistentOffsets, aftermath: true,
	meaning: "Two records were reported at one offset.",
	one:     "An offset was reported with different records", several: "%d offsets were each reported with different records",
}, {
	kind: Phantom, find: (*detect.Detector).Phantoms,
	meaning: "A record was read that nobody sent, or whose bytes changed.",
	one:     "A record was read that nobody sent like that", several: "%d records were read that nobody sent like that",
}, {
	kind: AbortedRead, find: (*detect.Detector).AbortedReads,
	meaning: "A record was read whose send definitely failed or, under read_committed, whose transaction had aborted or was still open.",
	one:     "A record was read although its send had failed or its transaction had not committed", several: "%d records were read although their sends had failed or their transactions had not committed",
}, {
	kind: NonmonotonicSend, find: (*detect.Detector).NonmonotonicSends, aftermath: true,
	meaning: "One producer's records landed in a partition out of order.",
	one:     "A record landed behind one that its producer sent later", several: "%d records landed behind ones that their producer sent later",
}, {
	kind: PollSkip, find: (*detect.Detector).PollSkips, aftermath: true,
	meaning: "A consumer jumped over a record within one assignment.",
	one:     "A consumer jumped over a record", several: "Consumers jumped over %d records",
}, {
	kind: NonmonotonicPoll, find: (*detect.Detector).NonmonotonicPolls, aftermath: true,
	meaning: "A consumer went back within one assignment.",
	one:     "A consumer went back in a partition", several: "Consumers went back in a partition %d times",
}, {
	kind: NotLinearizable, find: (*detect.Detector).NotLinearizable, aftermath: true,
	meaning: "No order of a partition's operations, or of a group's commits, fits their timing.",
	one:     "An operation fits no order of its partition's operations", several: "%d operations fit no order of their partition's operations",
}, {
	kind: Unseen, find: (*detect.Detector).Unseen,
	meaning: "A record is in the log, and a group never processed it, or a pipeline has no output for it.",
	one:     "A group never processed a record that is in the log", several: "%d records are in the log, and a group never processed them",
}, {
	kind: DoubleOwnership, find: (*detect.Detector).DoubleOwnerships,
	meaning: "A member was given a partition before its last owner revoked it, left or was evicted.",
	one:     "A member was given a partition that another still owned", several: "Members were given a partition that another still owned %d times",
}, {
	kind: ZombieCommit, find: (*detect.Detector).ZombieCommits,
	meaning: "A commit was accepted from a member that had already been replaced.",
	one:     "A commit was accepted from a member that had been replaced", several: "%d commits were accepted from members that had been replaced",
}, {
	kind: LostCommit, find: (*detect.Detector).LostCommits,
	meaning: "An acknowledged offset commit vanished.",
	one:     "An acknowledged commit vanished", several: "%d acknowledged commits vanished",
}, {
	kind: TornTransaction, find: (*detect.Detector).TornTransactions,
	meaning: "Only part of a transaction is visible.",
	one:     "Only part of a transaction is visible", several: "%d transactions are visible only in part",
}, {
	kind: FencedCommit, find: (*detect.Detector).FencedCommits,
	meaning: "A producer committed a transaction after another had taken over its transactional id.",
	one:     "A producer that had been fenced committed", several: "Producers that had been fenced committed %d transactions",
}, {
	kind: Stuck, find: (*detect.Detector).Stalls,
	meaning: "There was no progress after healing.",
	one:     "A client made no progress after healing", several: "Clients made no progress after healing, in %d cases",
}, {
	kind: Invariant, find: (*detect.Detector).Invariants,
	meaning: "A simulated broker broke a rule of its own or panicked, or a controller held an election that Kafka would not.",
	one:     "A broker broke a rule of its own", several: "Brokers broke rules of their own %d times",
}, {
	kind: Storm, find: (*detect.Detector).Storms,
	meaning: "A simulated run used up its max-steps, as in an endless exchange of messages.",
	one:     "The run did not end within its steps", several: "The run did not end within its steps, %d times",
}, {
	kind: ServiceCrash, find: (*detect.Detector).ServiceCrashes,
	meaning: "A service in the simulator panicked, deadlocked, computed without end or ran out of memory.",
	one:     "The service crashed", several: "The service crashed %d times",
}, {
	kind: LostInput, find: (*detect.Detector).LostInputs,
	meaning: "A service went past an input, and has no output for it.",
	one:     "An input was lost", several: "%d inputs were lost",
}, {
	kind: RepeatedInput, find: (*detect.Detector).RepeatedInputs,
	meaning: "A service has several outputs for one input, which its guarantee forbids.",
	one:     "An input was done more than once", several: "%d inputs were done more than once",
}, {
	kind: StalledInput, find: (*detect.Detector).StalledInputs,
	meaning: "A service did not get to an input after healing, within its own timeouts.",
	one:     "An input was never done", several: "%d inputs were never done",
}, {
	kind: LostOutput, find: (*detect.Detector).LostOutputs,
	meaning: "A record of a service that only produces was acknowledged, or passed by its idempotent producer, and is not in the log.",
	one:     "A record of the service was lost", several: "%d records of the service were lost",
}, {
	kind: RepeatedOutput, find: (*detect.Detector).RepeatedOutputs,
	meaning: "A record of a service that only produces stands twice, which its guarantee forbids.",
	one:     "A record of the service was written twice", several: "%d records of the service were written twice",
}, {
	kind: Redelivery, find: (*detect.Detector).Redeliveries, note: true, objective: outcome.Redelivered,
	meaning: "A group processed a record more than once.",
	one:     "A group processed a record again", several: "Groups processed a record again %d times",
}, {
	kind: StaleRead, find: (*detect.Detector).StaleReads, note: true,
	meaning: "A deposed leader or coordinator gave an old answer, which Kafka allows.",
	one:     "A deposed leader or coordinator gave an old answer", several: "Deposed leaders or coordinators gave %d old answers",
}}

// Kinds lists every kind, in the order in which a result lists its anomalies.
func Kinds() []Kind {
	names := make([]Kind, len(kinds))
	for i, row := range kinds {
		names[i] = row.kind
	}
	return names
}

func (k Kind) row() kindRow {
	if i := slices.IndexFunc(kinds, func(row kindRow) bool { return row.kind == k }); i >= 0 {
		return kinds[i]
	}
	return kindRow{}
}

// Meaning defines the kind in one sentence. It is empty for a name that is no kind.
func (k Kind) Meaning() string { return k.row().meaning }

// IsNote reports whether the kind is ordinary behaviour of Kafka, which may appear in any run that passes.
func (k Kind) IsNote() bool { return k.row().note }
