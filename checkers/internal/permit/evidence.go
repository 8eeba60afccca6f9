package permit

import (
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// Evidence is what a history can show of a partition's leaders. It has three grades, and the less that one shows, the
// more it has to permit:
//
//	full       every decision of the controller, and where each leader's log ended
//	polled     leaders and ISRs, late and with gaps, and nothing of any log
//	eventless  only the faults, and which broker answered each client
type Evidence interface {
	// loss decides whether Kafka may have taken a claim back, and lossBy whether it may have by a time, for a claim
	// whose offset is not known.
	loss(c Claim) Grant
	lossBy(c Claim, by time.Duration) Grant
	// mayHaveLed reports whether a broker can have acted as leader at some time between two.
	mayHaveLed(broker int32, from, to time.Duration) bool
	// ledThroughout reports whether nothing shows that the broker of an answer failed to lead between two times.
	ledThroughout(answer *history.Line, from, to time.Duration) bool
	// clockSkew is how far apart two machines' timestamps of one moment can be, where no fault moves a clock.
	clockSkew() time.Duration
	// mayBeSucceeded reports whether a broker can have answered as leader after another had begun a later epoch.
	mayBeSucceeded(asked time.Duration, answer *history.Line) bool
	// wasDeposed reports whether a coordinator answered a request after another had begun a later epoch. Where the
	// evidence cannot tell, it goes by how that seems to clients.
	wasDeposed(r *facts.Request, seems bool) bool
	// mayBeEmpty reports whether a group that the partition holds can have had no member at some time between two.
	mayBeEmpty(g *fold.Group, from, to time.Duration) bool
	// mayHaveMovedStart reports whether the log's start can have passed an offset after the final read, and by a time.
	mayHaveMovedStart(offset int64, by time.Duration) bool

	// ShowsLoss is the first event, at a time or later, that best shows how an offset was lost, or nil.
	ShowsLoss(offset int64, from time.Duration) *history.Line
	// ShowsWinners reports whether a new leader has an event of its own, beside the controller's.
	ShowsWinners() bool
	// Trails reports whether the events can have been behind the cluster, as to who led when an answer was given.
	Trails(answer *history.Line) bool
}

// evidenceOf goes by the partition, since one that no event tells of says as little in any history.
func evidenceOf(p *Partition) Evidence {
	switch {
	case p.rules.account.Polled && len(p.Changes) > 0:
		return newPolled(p)
	case len(p.Leaderships) > 0:
		return full{p}
	}
	return &eventless{Partition: p}
}
