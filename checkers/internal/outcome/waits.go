package outcome

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Notable is how long an outage must last to be told of. Anything shorter is a slow answer.
const Notable = time.Second

// wait is a time for which a partition owed a client something: an acknowledgement or a record.
type wait struct {
	from, to time.Duration
	client   string
	failed   bool
}

func (w wait) length() time.Duration { return w.to - w.from }

// stall is a wait in which its partition did nothing for anyone who waited.
type stall struct {
	wait
	event.TopicPartition
}

// stalls is the longest in some partitions, and all that are notable.
type stalls struct {
	longest stall
	notable []stall
}

// find joins the waits that touch, which must be in order of their beginnings, and cuts them wherever there was progress:
//
//	waits     |-----|  |--------------|
//	             |--|      |-----x          |x
//	progress        ^                 ^
//	stalls    |-----|  |--------------|     |x
//
// A partition that refuses each send at once keeps none waiting, and is down all the same. So the time after a failure
// counts too, if the next wait shows that nothing had changed: it fails as well, or outlasts that time.
func (s *stalls) find(partition event.TopicPartition, waits []wait, progress []time.Duration) {
	for len(waits) > 0 {
		joined := waits[0]
		for waits = waits[1:]; len(waits) > 0; waits = waits[1:] {
			next := waits[0]
			if gap := next.from - joined.to; gap > 0 && (!joined.failed || !next.failed && next.length() < gap) {
				break
			}
			if next.to >= joined.to {
				joined.to, joined.failed = next.to, next.failed
			}
		}
		first, _ := slices.BinarySearch(progress, joined.from)
		for progress = progress[first:]; len(progress) > 0 && progress[0] < joined.to; progress = progress[1:] {
			s.add(stall{wait{from: joined.from, to: progress[0], client: joined.client}, partition})
			joined.from = progress[0]
		}
		s.add(stall{joined, partition})
	}
}

func (s *stalls) add(one stall) {
	if one.from = max(one.from, 0); one.length() > s.longest.length() {
		s.longest = one
	}
	if one.length() >= Notable {
		s.notable = append(s.notable, one)
	}
}
