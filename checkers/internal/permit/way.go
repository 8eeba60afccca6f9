package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// way is the path of a client's requests. If it names no broker, it can end at any that holds a partition.
type way struct {
	client string
	broker history.Node
	// transit is how long a request that was given up on can still be under way, where no fault holds it up.
	transit time.Duration
}

// defaultTransit is Kafka's default request.timeout.ms.
const defaultTransit = 30 * time.Second

// administrator is the way of the lab's own requests.
var administrator = way{transit: defaultTransit}

// delayedHops is how often one delay can hold up a request: to its broker, and there and back for each that it asks.
const delayedHops = 8

func wayOf(s *facts.Send) way {
	w := way{client: s.Client.Name, transit: s.Client.Transit}
	if s.Done != nil && s.Done.Attempts == 1 && s.Transaction == nil {
		w.broker = s.Done.Node
	}
	return w
}

// meets reports whether a fault acted on either end of a way, or on the link between them. An administrator's ends at any server.
func (r *Rules) meets(w way, f *fold.Fault) bool {
	isEnd := func(name string) bool {
		switch family, id, _ := fault.SplitName(name); {
		case family != fault.BrokerFamily:
			return name == w.client || family == fault.ControllerFamily && w == administrator
		case w.broker.IsNamed():
			return w.broker.Is(int32(id))
		}
		return w == administrator || len(r.account.Changes) == 0 || r.account.Node(name).IsReplica
	}
	if named := slices.Concat(f.Nodes, f.Others); len(f.Others) > 0 && w.broker.IsNamed() {
		return slices.Contains(named, w.client) && slices.Contains(named, fault.BrokerName(w.broker.ID()))
	}
	return slices.ContainsFunc(f.Nodes, isEnd) || f.Verb == fault.Partition && slices.ContainsFunc(f.Others, isEnd)
}

// backoff is how long TCP can wait to send again after it has failed for a while, since it doubles each wait.
func backoff(failing time.Duration) time.Duration { return min(failing+time.Second, 2*time.Minute) }

// released is when all that was sent on a way between two times has arrived. A fault that can hold it up keeps it
// until it is undone, and a delay for its length. By then another fault can have begun.
func (r *Rules) released(w way, from, to time.Duration) time.Duration {
	by := to + w.transit
	for _, f := range r.account.Faults {
		if !f.Fired() || f.From > by || !r.meets(w, f) {
			continue
		}
		if f.Until < from {
			// What is sent just after a cut waits behind what its connection has yet to send again.
			if resent := f.Until + backoff(f.Until-f.From); resent >= from && (f.Verb == fault.Isolate || f.Verb == fault.Partition) {
				by = max(by, resent+w.transit)
			}
			continue
		}
		switch undone := min(f.Until, r.run.End); f.Verb {
		case fault.Delay, fault.Throttle:
			by += delayedHops * f.By
		case fault.Isolate, fault.Partition, fault.PacketLoss:
			by = max(by, undone+backoff(undone-from)+w.transit)
		case fault.Pause, fault.DiskSlow:
			by = max(by, undone+delayedHops*f.By+w.transit)
		}
	}
	return by
}

// writtenBy is when every copy of a record has been written, if it ever is.
func (r *Rules) writtenBy(s *facts.Send) time.Duration {
	return r.released(wayOf(s), s.Sent, s.Ended(min(r.run.End, r.account.Node(s.Client.Name).EndAfter(s.Sent))))
}
