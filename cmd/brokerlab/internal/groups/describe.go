package groups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
)

// View is what to show of a group.
type View int

// The views.
const (
	Offsets View = iota
	Members
	State
)

// Describe prints a table for each group, going on past those that fail.
func (t Tool) Describe(ctx context.Context, names []string, view View, verbose bool) (err error) {
	for _, name := range names {
		err = errors.Join(err, t.describeOne(ctx, name, view, verbose))
	}
	return err
}

func (t Tool) describeOne(ctx context.Context, name string, view View, verbose bool) error {
	g, err := t.describe(ctx, name)
	if err != nil {
		return fmt.Errorf("describing group '%s': %w", name, err)
	}
	switch g.State {
	case dead:
		return fmt.Errorf("consumer group '%s' does not exist", name)
	case empty:
		fmt.Fprintf(t.Warnings, "\nConsumer group '%s' has no active members.\n", name)
	case "Stable":
	default:
		fmt.Fprintf(t.Warnings, "\nWarning: Consumer group '%s' is rebalancing.\n", name)
	}
	var result table
	switch view {
	case Offsets:
		result, err = t.lagTable(ctx, g, verbose)
	case Members:
		result = g.membersTable(verbose)
	case State:
		result = g.stateTable(verbose)
	}
	if len(result.rows) > 0 {
		fmt.Fprintln(t.Out)
		result.print(t.Out)
	}
	return err
}

func (t Tool) lagTable(ctx context.Context, g group, verbose bool) (table, error) {
	committed, err := t.committed(ctx, g.Group)
	if err != nil {
		return table{}, fmt.Errorf("fetching the offsets of group '%s': %w", g.Group, err)
	}
	partitions := kadm.TopicsSet{}
	partitions.Merge(committed.TopicsSet())
	partitions.Merge(g.AssignedPartitions())
	if len(partitions) == 0 {
		return table{}, nil
	}
	ends, err := t.Admin.ListEndOffsets(ctx, partitions.Topics()...)
	if err != nil {
		fmt.Fprintf(t.Warnings, "\nWarning: Some log end offsets are unknown: %v\n", err)
	}
	lags := table{columns: []column{
		{"GROUP", 15, true}, {"TOPIC", 15, true}, {"PARTITION", 10, true}, {"LEADER-EPOCH", 15, verbose},
		{"CURRENT-OFFSET", 15, true}, {"LOG-END-OFFSET", 15, true}, {"LAG", 15, true},
		{"CONSUMER-ID", 15, true}, {"HOST", 15, true}, {"CLIENT-ID", 0, true},
	}}
	partitions.Sorted().Each(func(topic string, partition int32) {
		commit, hasCommit := committed.Lookup(topic, partition)
		end, hasEnd := ends.Lookup(topic, partition)
		hasEnd = hasEnd && end.Err == nil
		owner := g.owner(topic, partition)
		lags.add(g.Group, topic, fmt.Sprint(partition), cell(commit.LeaderEpoch, hasCommit && commit.LeaderEpoch >= 0),
			cell(commit.At, hasCommit), cell(end.Offset, hasEnd), cell(end.Offset-commit.At, hasCommit && hasEnd),
			owner.MemberID, owner.ClientHost, owner.ClientID)
	})
	return lags, nil
}

func (g group) owner(topic string, partition int32) (nobody kadm.ConsumerGroupMember) {
	for _, member := range g.Members {
		if member.Assignment.Lookup(topic, partition) {
			return member
		}
	}
	return nobody
}

func (g group) membersTable(verbose bool) table {
	const classicMember, upgradedMember = 0, 1
	has := func(test func(kadm.ConsumerGroupMember) bool) bool { return slices.ContainsFunc(g.Members, test) }
	static := has(func(m kadm.ConsumerGroupMember) bool { return m.InstanceID != nil })
	migrating := has(func(m kadm.ConsumerGroupMember) bool { return m.MemberType == classicMember }) &&
		has(func(m kadm.ConsumerGroupMember) bool { return m.MemberType == upgradedMember })
	members := table{columns: []column{
		{"GROUP", 15, true}, {"CONSUMER-ID", 15, true}, {"GROUP-INSTANCE-ID", 17, static}, {"HOST", 15, true},
		{"CLIENT-ID", 15, true}, {"#PARTITIONS", 15, true}, {"CURRENT-EPOCH", 15, verbose}, {"CURRENT-ASSIGNMENT", 20, verbose},
		{"TARGET-EPOCH", 15, verbose}, {"TARGET-ASSIGNMENT", 20, verbose}, {"UPGRADED", 0, verbose && migrating},
	}}
	for _, m := range g.Members {
		instance, partitions := missing, 0
		if m.InstanceID != nil {
			instance = *m.InstanceID
		}
		m.Assignment.Each(func(string, int32) { partitions++ })
		members.add(g.Group, m.MemberID, instance, m.ClientHost, m.ClientID, fmt.Sprint(partitions),
			cell(m.MemberEpoch, !g.classic), assignmentCell(m.Assignment),
			cell(g.AssignmentEpoch, !g.classic), assignmentCell(m.TargetAssignment), fmt.Sprint(m.MemberType == upgradedMember))
	}
	return members
}

func (g group) stateTable(verbose bool) table {
	state := table{columns: []column{
		{"GROUP", 15, true}, {"COORDINATOR (ID)", 25, true}, {"ASSIGNMENT-STRATEGY", 20, true}, {"STATE", 20, true},
		{"GROUP-EPOCH", 15, verbose}, {"TARGET-ASSIGNMENT-EPOCH", 25, verbose}, {"#MEMBERS", 0, true},
	}}
	coordinator := fmt.Sprintf("%s:%d  (%d)", g.Coordinator.Host, g.Coordinator.Port, g.Coordinator.NodeID)
	state.add(g.Group, coordinator, g.AssignorName, g.State, cell(g.Epoch, !g.classic), cell(g.AssignmentEpoch, !g.classic), fmt.Sprint(len(g.Members)))
	return state
}

func cell[N int32 | int64](value N, known bool) string {
	if !known {
		return missing
	}
	return fmt.Sprint(value)
}

// assignmentCell reads "notes:0;orders:0,1".
func assignmentCell(assignment kadm.TopicsSet) string {
	var topics []string
	for _, topic := range assignment.Sorted() {
		var indexes []string
		for _, partition := range topic.Partitions {
			indexes = append(indexes, fmt.Sprint(partition))
		}
		topics = append(topics, topic.Topic+":"+strings.Join(indexes, ","))
	}
	return strings.Join(topics, ";")
}
