package checkers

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
	Stuck               Kind = "stuck"
	Invariant           Kind = "invariant"
	Redelivery          Kind = "redelivery"
	StaleRead           Kind = "stale-read"
)

var meanings = []struct {
	kind Kind
	text string
}{
	{LostWrite, "An acknowledged record is missing from the final log, and neither retention nor compaction explains it."},
	{Duplicate, "One record stands at two offsets, or an exactly-once pipeline wrote two outputs for one input."},
	{InconsistentOffsets, "Two records were reported at one offset."},
	{Phantom, "A record was read that nobody sent, or whose bytes changed."},
	{AbortedRead, "A record was read whose send definitely failed or, under read_committed, whose transaction had aborted or was still open."},
	{NonmonotonicSend, "One producer's records landed in a partition out of order."},
	{PollSkip, "A consumer jumped over a record within one assignment."},
	{NonmonotonicPoll, "A consumer went back within one assignment."},
	{NotLinearizable, "No order of a partition's operations, or of a group's commits, fits their timing."},
	{Unseen, "A record is in the log, and a group never processed it, or a pipeline has no output for it."},
	{DoubleOwnership, "A member was given a partition before its last owner revoked it, left or was evicted."},
	{ZombieCommit, "A commit was accepted from a member that had already been replaced."},
	{LostCommit, "An acknowledged offset commit vanished."},
	{TornTransaction, "Only part of a transaction is visible."},
	{Stuck, "There was no progress after healing."},
	{Invariant, "A simulated broker broke a rule of its own, or panicked."},
	{Redelivery, "A group processed a record more than once."},
	{StaleRead, "A deposed leader or coordinator gave an old answer, which Kafka allows."},
}

// Kinds lists every kind, in the order in which a result lists its anomalies.
func Kinds() []Kind {
	kinds := make([]Kind, len(meanings))
	for i, m := range meanings {
		kinds[i] = m.kind
	}
	return kinds
}

// Meaning defines the kind in one sentence. It is empty for a name that is no kind.
func (k Kind) Meaning() string {
	for _, m := range meanings {
		if m.kind == k {
			return m.text
		}
	}
	return ""
}

// IsNote reports whether the kind is ordinary behaviour of Kafka, which may appear in any run that passes.
func (k Kind) IsNote() bool { return k == Redelivery || k == StaleRead }
