package fidelity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// roles says, for each fault that struck a server, whether a victim then led one of the scenario's partitions, and
// whether one was the active controller. It reads only what held before each fault, and nothing that clients saw.
func roles(h *history.History) []string {
	state, all := fold.NewState(), []string{}
	for _, entry := range h.Lines {
		if entry.Event != nil {
			state.Apply(new(entry.Unpack()))
		} else if f := entry.Fault; f != nil && f.Phase == history.Injected {
			if victims := serverIDs(f.Nodes, h.Header); len(victims) > 0 {
				all = append(all, f.Verb+" "+role(victims, h.Header.Topics, state))
			}
		}
	}
	return all
}

func role(victims []int32, topics []history.Topic, state *fold.State) string {
	var held []string
	for _, topic := range topics {
		for _, tp := range state.PartitionsOf(topic.Name) {
			if p, known := state.Partition(tp); known && slices.Contains(victims, p.Leader) {
				held = []string{"leader"}
			}
		}
	}
	if slices.Contains(victims, state.Controller()) {
		held = append(held, "controller")
	}
	return cmp.Or(strings.Join(held, "+"), "other")
}

// serverIDs leaves out clients.
func serverIDs(names []string, header history.Header) (ids []int32) {
	for _, name := range names {
		if id, isBroker := fault.BrokerID(name); isBroker {
			ids = append(ids, id)
		}
		for _, voter := range (cluster.Spec{Brokers: max(header.Brokers, 1), IDs: header.BrokerIDs, Controllers: cluster.MaxControllers}).Voters() {
			if voter.Name == name {
				ids = append(ids, voter.ID)
			}
		}
	}
	return ids
}
