package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var byProducerSnapshot = declare("a producer snapshot", "ProducerStateManager", cureBy(
	"max.in.flight.requests.per.connection=1 would have left only the last batch to retry, which a snapshot keeps",
	producer("max.in.flight.requests.per.connection", "1")))

// reload says that a broker had to take its producers from a snapshot, with nothing that was sent after a time.
type reload struct {
	broker int32
	at     time.Duration
	how    string
}

// reloaded decides whether a leader can have refused a retry because a snapshot keeps only a producer's last batch.
// The producer then numbers afresh every batch that is still unacknowledged:
//
//	batches 0 and 1 are written, and the broker restarts before it answers
//	batch 0 is retried, and refused as out of order, since only batch 1 is known
//	both are sent under a new producer epoch, and written again
func (p *Partition) reloaded(s *facts.Send) Grant {
	if s.Transaction != nil || s.Client.OneInFlight {
		return Grant{}
	}
	sends := slices.DeleteFunc(p.rules.run.SendsTo(p.seen), func(other *facts.Send) bool { return other.Producer != s.Producer })
	for _, r := range p.reloads() {
		for i, refused := range sends {
			until := refused.Ended(s.Ended(p.end))
			if refused.Order > s.Order || refused.Sent > r.at {
				break
			} else if until < max(r.at, s.Sent) || !refused.MayHaveRetried() || !p.Evidence.mayHaveLed(r.broker, r.at+1, until) {
				continue
			}
			if slices.ContainsFunc(sends[i+1:], func(last *facts.Send) bool { return last.Sent <= r.at && !last.SharesBatch(refused) }) {
				return grant(byProducerSnapshot, "broker %d %s at %s, and then knew only the last batch of %s, so it could not recognise the retry of an earlier one",
					r.broker, r.how, history.Seconds(r.at), s.Client.Name)
			}
		}
	}
	return Grant{}
}

func (p *Partition) reloads() (all []reload) {
	for _, f := range p.rules.account.Faults {
		for _, id := range f.Brokers() {
			if f.Fired() && f.Traits().Crashes && f.Verb != fault.Wipe {
				all = append(all, reload{id, f.From, "crashed"})
			} else if f.Verb == fault.Stop && f.Undone { // It takes writes for a while after it is told to stop.
				all = append(all, reload{id, f.Until, "restarted"})
			}
		}
	}
	for _, l := range p.Leaderships {
		for _, at := range p.rules.account.Broker(l.Broker).Halts {
			all = append(all, reload{l.Broker, at, "halted"})
		}
	}
	for _, cut := range p.Truncations {
		all = append(all, reload{cut.Broker, cut.At, "truncated its log"})
	}
	return all
}
