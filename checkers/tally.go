package checkers

import (
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

func countRecords(run *facts.Run) Records {
	var r Records
	for _, s := range run.Sends {
		if s.Client.Lab {
			continue
		}
		r.Sent++
		switch s.Outcome() {
		case history.OK:
			r.Acked++
		case history.Fail:
			r.Failed++
		default:
			r.Unknown++
		}
	}
	for _, p := range run.Partitions {
		for _, s := range p.Observations {
			if s.Entry.Op == history.OpPoll && (s.Send == nil || !s.Send.Client.Lab) {
				r.Consumed++
			}
		}
	}
	return r
}
