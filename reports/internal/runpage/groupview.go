package runpage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/reports/internal/look"
)

// The limits on what the page shows of consumer groups.
const (
	maxGroups          = 8
	maxGroupPartitions = 24
	maxRebalanceRows   = 100
)

// groupView is a consumer group as it is drawn.
type groupView struct {
	Name              string
	Owners, Lag       look.Plot
	OmittedPartitions int
	Rebalances        excerpt[*rebalance]
}

func viewGroups(groups []*consumerGroup, back backdrop) excerpt[groupView] {
	shown := first(maxGroups, groups)
	views := excerpt[groupView]{Omitted: shown.Omitted}
	for _, g := range shown.Rows {
		partitions := first(maxGroupPartitions, slices.SortedFunc(maps.Values(g.partitions), func(a, b *groupPartition) int {
			return a.Compare(b.TopicPartition)
		}))
		lanes := g.overview()
		for _, s := range partitions.Rows {
			lanes = append(lanes, g.ownerLanes(s))
		}
		views.Rows = append(views.Rows, groupView{
			Name:              g.name,
			Owners:            back.lanes("Owners in group "+g.name, lanes),
			Lag:               back.lag(g.name, g.lags),
			OmittedPartitions: partitions.Omitted,
			Rebalances:        first(maxRebalanceRows, g.rebalances.all),
		})
	}
	return views
}

func (g *consumerGroup) overview() []group {
	var spans []span
	for _, r := range g.rebalances.all {
		detail := fmt.Sprintf("generation %d: %s", r.Generation, cmp.Or(r.Cause, "cause unknown"))
		spans = append(spans, span{r.Began, r.Ended, "rebalance", []string{fmt.Sprint(r.Generation)}, detail})
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	return []group{{"coordinator", []lane{g.coordinator}}, {"rebalances", stack("", spans)}}
}
