package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/scenarios"
)

const twoTopicsAndGroups = `
duration: 4s
cluster:
  controllers: 1
  config: {broker.session.timeout.ms: 600, broker.heartbeat.interval.ms: 200, offsets.topic.num.partitions: 1, group.initial.rebalance.delay.ms: 0}
topics: [{name: orders, replicas: [[1, 2, 3]]}, {name: invoices, replicas: [[2, 3, 1]]}]
consumers: [{name: a, topic: orders, group: billing}, {name: b, topic: orders, group: shipping}]
faults:
`

func TestWhereNarrowsTheEventsThatAFaultWaitsFor(t *testing.T) {
	// Each second has a cause of its own.
	text := twoTopicsAndGroups + `
  - {at: 1s, move-leader: orders/0, to: [3]}
  - {at: 2s, move-leader: invoices/0, to: [1]}
  - {at: 3s, stop: broker-2}
  - {at: 1s, rebalance: billing}
  - {at: 2s, rebalance: shipping}
`
	cases := []struct {
		trigger string
		second  int
	}{
		{"on: leader-elected", 1},
		{"on: leader-elected, where: {topic: invoices}", 2},
		{"on: became-leader, where: {node: broker-1}", 2},
		{"on: leader-elected, where: {node: broker-1, topic: orders}", -1},
		{"on: isr-shrunk, where: {node: broker-2, topic: __consumer_offsets}", 3},
		{"on: isr-shrunk, where: {node: broker-3}", -1},
		{"on: node-exited, where: {node: broker-2}", 3},
		{"on: group-rebalancing, nth: 2, where: {group: shipping}", 2},
	}
	for i, c := range cases {
		text += fmt.Sprintf("  - {%s, clock-jump: controller-1, by: %dms}\n", c.trigger, i+1)
	}
	written, err := scenarios.Marshal(parseForExplore(t, text))
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := scenarios.Run(t.Context(), parseForExplore(t, string(written)), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	seconds := slices.Repeat([]int{-1}, len(cases))
	for _, f := range fold.Of(outcome.History).Fired("clock-jump") {
		seconds[f.By/time.Millisecond-1] = int(f.From.Seconds())
	}
	for i, c := range cases {
		if seconds[i] != c.second {
			t.Errorf("%s fired in second %d, want %d", c.trigger, seconds[i], c.second)
		}
	}
}

func TestWhereRefusesWhatCouldNeverMatch(t *testing.T) {
	for keys, want := range map[string]string{
		"at: 1s, where: {topic: orders}":                "where needs",
		"on: leader-elected, where: {topic: order}":     `did you mean "orders"`,
		"on: group-rebalanced, where: {group: biling}":  `did you mean "billing"`,
		"on: leader-elected, where: {group: billing}":   "leader-elected is not about a group",
		"on: broker-fenced, where: {topic: orders}":     "broker-fenced is not about a topic",
		"on: member-removed, where: {node: broker-1}":   "member-removed is not about a node",
		"on: broker-fenced, where: {node: any-broker}":  "one broker or separate controller",
		"on: broker-fenced, where: {node: broker-9}":    "broker-9",
		"on: broker-fenced, where: {partition: orders}": "partition",
	} {
		_, err := scenarios.Parse("where.yaml", []byte(twoTopicsAndGroups+"  - {kill: broker-1, "+keys+"}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", keys, err, want)
		}
	}
}
