package permit

import (
	"fmt"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// mistakenForRetry decides whether a leader can have acknowledged a record without writing it. A coordinator that has
// lost its log hands out a producer epoch for the second time, and the producer numbers its records from 0 again. A
// leader that remembers a batch with those numbers takes the new one for a retry, and answers with the old offset.
func (p *Partition) mistakenForRetry(s *facts.Send) Permit {
	if s.Transaction == nil {
		return Permit{}
	}
	offset := s.Done.Offset
	for _, rival := range facts.Between(p.seen.Sightings, offset, offset+1) {
		old := rival.Send
		if old == nil || old.Client != s.Client || old.Order >= s.Order || old.Transaction == nil || old.Transaction == s.Transaction {
			continue
		}
		if permit := p.rules.For(p.rules.run.CoordinatorOf(s.Client.Name)).lossBetween(old.Transaction.Began, s.Done.Time); permit.Granted() {
			permit.Because = fmt.Sprintf("%s can have been given the same producer epoch twice, so that the leader took record %s "+
				"for a retry of record %s, since in its coordinator's log %s", s.Client.Name, s.Record().ID, old.Record().ID, permit.Because)
			return permit
		}
	}
	return Permit{}
}
