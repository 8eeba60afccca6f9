package permit

import (
	"fmt"
	"math"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// takenForRetry decides whether a claim is the acknowledgement of a record that was never written. A coordinator that
// lost the end of its log hands out producer epochs a second time. A batch then has the epoch and sequence numbers of
// one in an earlier transaction, and the leader answers with that one's offset.
func (p *Partition) takenForRetry(c Claim) Permit {
	if p.seen == nil || !p.seen.Transactional || c.Offset == math.MaxInt64 {
		return Permit{}
	}
	at := facts.Between(p.seen.Sightings, c.Offset, c.Offset+1)
	for _, ack := range at {
		s := ack.Send
		if !ack.IsAck() || ack.Entry.Time != c.Answered || s.Transaction == nil || s.FinalOffset >= 0 {
			continue
		}
		for _, rival := range at {
			old := rival.Send
			if old == nil || old.Client != s.Client || old.Order >= s.Order || old.Transaction == nil || old.Transaction == s.Transaction {
				continue
			}
			coordinator := p.rules.For(p.rules.run.CoordinatorOf(s.Client.Name))
			if permit := coordinator.lossBetween(old.Transaction.Began, c.Answered); permit.Granted() {
				permit.Because = fmt.Sprintf("%s can have been given a producer epoch twice, so that record %s passed for a retry of record %s, since %s",
					s.Client.Name, s.Record().ID, old.Record().ID, permit.Because)
				return permit
			}
		}
	}
	return Permit{}
}
