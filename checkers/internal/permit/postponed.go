package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// postponed permits a group of the consumer protocol to stay in a rebalance, if a broker coordinated it after its clock
// had jumped. The time of an assignment is stored, and no coordinator makes the next until its own clock has passed it.
func (g *Group) postponed(at time.Duration) Permit {
	name := g.seen.Name
	began := g.rules.rebalances[name]
	if len(began) == 0 || anyIn(g.rules.settled[name], began[len(began)-1], at) || g.rules.run.Header.Config["group.consumer.assignment.interval.ms"] == "0" ||
		!slices.ContainsFunc(g.seen.Members, func(m *facts.Member) bool { return m.Settings.ConsumerProtocol }) {
		return Permit{}
	}
	for _, reign := range g.home.reigns {
		if jumped, found := firstIn(g.rules.broker(reign.Broker).clockJumps, LongAgo, min(reign.until, at)); found {
			return grant("group.consumer.assignment.interval.ms", "the clock of broker %d jumped at %s, so the group's last assignment "+
				"can be dated in the future, and the next waits for that time", reign.Broker, facts.Seconds(jumped))
		}
	}
	return Permit{}
}
