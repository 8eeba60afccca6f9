package kafkaapi

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/internal/reassign"
)

// outcome is what became of a request that the controller judges partition by partition.
type outcome struct {
	accepted []reassign.Partition
	refused  int
	// example is the first refusal.
	example error
}

func (o *outcome) add(partition reassign.Partition, err error) {
	if err == nil {
		o.accepted = append(o.accepted, partition)
	} else if o.refused++; o.example == nil {
		o.example = fmt.Errorf("%s: %w", partition, err)
	}
}

// report words the outcome. It is an error only if all that was to be done was refused.
func (o outcome) report(action, participle string) (string, error) {
	switch {
	case o.refused == 0 && len(o.accepted) == 0:
		return action + ": nothing to do", nil
	case len(o.accepted) == 0:
		return "", fmt.Errorf("%s: refused for %s, such as %w", action, counted(o.refused, "partition"), o.example)
	}
	text := fmt.Sprintf("%s: %s %s", action, counted(len(o.accepted), "partition"), participle)
	if o.refused > 0 {
		text += fmt.Sprintf("; refused for %d, such as %v", o.refused, o.example)
	}
	return text, nil
}

// shown holds once every accepted partition that still exists has changed as expected.
func (o outcome) shown(changed func(reassign.Partition, *observe.Partition) bool) func(*observe.State) bool {
	return func(state *observe.State) bool {
		return !slices.ContainsFunc(o.accepted, func(name reassign.Partition) bool {
			p := state.Topic(name.Topic).Partition(name.Index)
			return p != nil && !changed(name, p)
		})
	}
}
