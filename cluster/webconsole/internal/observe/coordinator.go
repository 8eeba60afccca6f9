package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// The protocols of groups, as ListGroups names them.
const (
	classicProtocol  = "classic"
	consumerProtocol = "consumer"
)

// groupReport is what a coordinator says of its groups.
type groupReport struct {
	// described has no offsets yet. They are in committed, which has each group that the broker answers for.
	described map[string]Group
	committed commits
	listed    map[string]bool
}

// askGroups asks only about the groups that the metadata gives to this broker: a deposed coordinator lists more.
func (p *poller) askGroups(g description) (*groupReport, error) {
	topics, known := p.layout.topics, p.last.Groups
	offsets := findTopic(topics, broker.OffsetsTopic)
	if offsets == nil || !slices.ContainsFunc(offsets.Partitions, func(p Partition) bool { return p.Leader == g.Broker }) {
		return nil, nil
	}
	return ask(p.lines, lineKey{g.addr, aboutGroups}, p.patience(), func(ctx context.Context, b *kgo.Broker) (*groupReport, error) {
		return describeGroups(ctx, b, known, func(group string) bool { return coordinatorOf(topics, group) == g.Broker })
	})
}

func describeGroups(ctx context.Context, b *kgo.Broker, known []Group, coordinates func(group string) bool) (*groupReport, error) {
	listing, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, b)
	if err == nil {
		err = kerr.ErrorForCode(listing.ErrorCode)
	}
	if err != nil {
		return nil, err
	}
	r := &groupReport{described: map[string]Group{}, listed: map[string]bool{}}
	byProtocol := map[string][]string{}
	for _, g := range listing.Groups {
		if coordinates(g.Group) {
			r.listed[g.Group] = true
			byProtocol[g.GroupType] = append(byProtocol[g.GroupType], g.Group)
		}
	}
	names := slices.Collect(maps.Keys(r.listed))
	// A group that is not listed may be gone, or its new coordinator may not know yet. OffsetFetch tells which.
	for _, g := range known {
		if coordinates(g.Name) && !r.listed[g.Name] {
			names = append(names, g.Name)
		}
	}
	if err := r.describe(ctx, b, byProtocol[classicProtocol], byProtocol[consumerProtocol]); err != nil {
		return nil, err
	}
	if r.committed, err = readCommits(ctx, b, names, known); err != nil {
		return nil, err
	}
	return r, nil
}

// gone reports whether the broker is sure that a group does not exist.
func (r *groupReport) gone(group string) bool {
	committed, answered := r.committed[group]
	return answered && len(committed) == 0 && !r.listed[group]
}

func (r *groupReport) describe(ctx context.Context, b *kgo.Broker, classic, consumer []string) error {
	if len(classic) > 0 {
		resp, err := (&kmsg.DescribeGroupsRequest{Groups: classic}).RequestWith(ctx, b)
		if err != nil {
			return err
		}
		for _, g := range resp.Groups {
			r.add(admin.ClassicGroup(g), g.State, g.ErrorCode)
		}
	}
	if len(consumer) > 0 {
		resp, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: consumer}).RequestWith(ctx, b)
		if err != nil {
			return err
		}
		for _, g := range resp.Groups {
			r.add(admin.ConsumerGroup(g), g.State, g.ErrorCode)
		}
	}
	return nil
}

func (r *groupReport) add(described admin.Group, state string, errorCode int16) {
	g := Group{Name: described.Name, Protocol: described.Protocol, State: state, Assignor: described.Assignor, Members: []Member{}}
	for _, m := range described.Members {
		g.Members = append(g.Members, Member{ID: m.ID, ClientID: m.ClientID, InstanceID: m.InstanceID, Host: m.Host, Partitions: m.Partitions})
	}
	if errorCode == 0 {
		r.described[g.Name] = g
	}
}
