package fidelity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// roles says, for each fault that struck a server, whether a victim then led one of the scenario's partitions, and
// whether one was the active controller. It reads only what held before each fault, and nothing that clients saw.
func roles(h *history.History) []string {
	var controller event.ControllerElected
	leaders := map[event.TopicPartition]int32{}
	all := []string{}
	for _, entry := range h.Entries {
		switch e := entry.Event.(type) {
		case event.ControllerElected:
			if e.Term >= controller.Term {
				controller = e
			}
		case event.PartitionChanged:
			if slices.ContainsFunc(h.Header.Topics, func(t history.Topic) bool { return t.Name == e.Topic }) {
				leaders[e.TopicPartition] = e.Leader
			}
		}
		if entry.Fault == nil || entry.Fault.Phase != history.Injected {
			continue
		}
		if victims := serverIDs(entry.Fault.Nodes, h.Header); len(victims) > 0 {
			all = append(all, entry.Fault.Verb+" "+role(victims, leaders, controller.Controller))
		}
	}
	return all
}

func role(victims []int32, leaders map[event.TopicPartition]int32, controller int32) string {
	var held []string
	for _, leader := range leaders {
		if slices.Contains(victims, leader) {
			held = []string{"leader"}
		}
	}
	if slices.Contains(victims, controller) {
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
		for _, voter := range (cluster.Spec{Brokers: max(header.Brokers, 1), Controllers: cluster.MaxControllers}).Voters() {
			if voter.Name == name {
				ids = append(ids, voter.ID)
			}
		}
	}
	return ids
}
