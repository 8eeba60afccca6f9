package fidelity

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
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
		if victims := serverIDs(entry.Fault.Nodes); len(victims) > 0 {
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

func serverIDs(names []string) []int32 {
	var ids []int32
	for _, name := range names {
		kind, number, _ := strings.Cut(name, "-")
		n, err := strconv.ParseInt(number, 10, 32)
		switch {
		case err == nil && kind == "broker":
			ids = append(ids, int32(n))
		case err == nil && kind == "controller":
			ids = append(ids, cluster.FirstControllerID+int32(n)-1)
		}
	}
	return ids
}
