package checkers

import (
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/figure"
)

// markAftermath finds the anomalies that a loss brought about: they have its permit, and show only where it does.
func markAftermath(anomalies []Anomaly) {
	for _, loss := range anomalies {
		elsewhere := func(e Evidence) bool {
			return !slices.ContainsFunc(loss.Evidence, func(lost Evidence) bool { return lost.TopicPartition == e.TopicPartition })
		}
		for i, a := range anomalies {
			if loss.Kind == LostWrite && a.Kind.row().aftermath && a.PermittedBy == loss.PermittedBy && !slices.ContainsFunc(a.Evidence, elsewhere) {
				anomalies[i].FollowsFrom = LostWrite
			}
		}
	}
}

func headline(header history.Header, r Result) string {
	o := r.Outcome
	clauses := []string{lossClause(header, r)}
	if r.Service != nil {
		if o.Lost == 0 {
			return r.Service.headline()
		}
		clauses = append(clauses, r.Service.headline())
	}
	for _, c := range []struct {
		count int
		words string
	}{
		{r.Count(Unseen), "never processed"}, {o.Repeated, "written twice"}, {o.Redelivered, "delivered twice"},
	} {
		if c.count > 0 {
			clauses = append(clauses, figure.Count(c.count)+" "+c.words)
		}
	}
	if o.FailedSends > 0 {
		clauses = append(clauses, figure.Counted(o.FailedSends, "send")+" failed")
	}
	if o.WriteOutageSeconds >= NotableOutage.Seconds() {
		clauses = append(clauses, "writes down for "+figure.Seconds(o.WriteOutageSeconds))
	}
	if o.ReadOutageSeconds >= NotableOutage.Seconds() {
		clauses = append(clauses, "reads down for "+figure.Seconds(o.ReadOutageSeconds))
	}
	return strings.Join(clauses, "; ")
}

func lossClause(header history.Header, r Result) string {
	lost := figure.Counted(r.Outcome.Lost, "acknowledged record") + " LOST"
	switch {
	case r.Records.Acked == 0 && r.Outcome.Lost == 0:
		return "Nothing was acknowledged"
	case r.Outcome.Lost == 0 && r.Records.Unchecked > 0:
		return "No loss seen, with " + figure.Counted(r.Records.Unchecked, "record") + " not checked"
	case r.Outcome.Lost == 0:
		return "Nothing lost"
	case slices.ContainsFunc(r.Anomalies, func(a Anomaly) bool { return a.Kind == LostWrite && a.PermittedBy == "" }):
		return lost + ", which Kafka does not permit"
	case slices.Contains(header.Expect, string(LostWrite)):
		return lost + ", as this scenario expects"
	case slices.Contains(header.Allow, string(LostWrite)):
		return lost + ", which this scenario allows"
	}
	return lost
}

// IsHarmful reports whether records were lost, or a group passed some over. Nothing may look good beside that.
func (r Result) IsHarmful() bool {
	return r.Outcome.Lost > 0 || r.Count(Unseen) > 0 || r.Service != nil && r.Service.Lost > 0
}
