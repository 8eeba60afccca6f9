package draw

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// expiryPercent is the share of runs with a group in which its offsets can expire.
const expiryPercent = 20

// addExpiry has coordinators look often for offsets to expire, and takes a group's members away for a while. The least
// retention is a minute, which outlasts a run, so the coordinator's clock jumps: short of that, or past it.
func (d dice) addExpiry(s *spec.Scenario, session time.Duration) {
	groups := slices.DeleteFunc(spec.Readers(*s), func(c spec.Consumer) bool { return c.Group == "" })
	if len(groups) == 0 || !d.chance(expiryPercent) {
		return
	}
	s.Cluster.Config["offsets.retention.minutes"], s.Cluster.Config["offsets.retention.check.interval.ms"] = "1", millis(session/4)
	c := oneOf(d, groups...)
	away := do(oneOf(d, fault.Stop, fault.Stop, fault.Kill, fault.Pause))
	for i := range oneOf(d, c.Count, c.Count, c.Count, 1) {
		away.Who = append(away.Who, fmt.Sprintf("%s-%d", c.Name, i+1))
	}
	away.At, away.For = d.span(s.Duration/5, s.Duration/2), d.span(2*session, 6*session)
	jump := do(fault.ClockJump, oneOf(d, "coordinator("+c.Group+")", "brokers"))
	jump.At, jump.For = min(away.At+d.span(session/4, away.For), s.Duration*9/10), d.span(session/2, 3*session)
	jump.By = oneOf(d, 40*time.Second, 59*time.Second, 61*time.Second, time.Hour)
	s.Faults = append(s.Faults, away, jump)
	slices.SortStableFunc(s.Faults, func(a, b spec.Fault) int { return cmp.Or(cmp.Compare(a.On, b.On), cmp.Compare(a.At, b.At)) })
}
