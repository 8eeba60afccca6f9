package groups

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// The states in which a group has no members. Older brokers call a group that does not exist dead.
const (
	empty = "Empty"
	dead  = "Dead"
)

// group is a group of either protocol. A classic one has no epochs, and its members no targets.
type group struct {
	kadm.DescribedConsumerGroup
	classic bool
}

const coordinatorRetry = 100 * time.Millisecond

// awaitCoordinator waits out a coordinator that is being created, elected or loaded, which kgo does not do for a
// request that it splits between brokers. Once patience runs out, the next request reports the cause.
func (t Tool) awaitCoordinator(ctx context.Context, names ...string) {
	for deadline := time.Now().Add(t.Patience); len(names) > 0 && time.Now().Before(deadline); time.Sleep(coordinatorRetry) {
		described, err := t.Admin.DescribeGroups(ctx, names...)
		if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok {
			err = shards.Errs[0].Err
		}
		if !kerr.IsRetriable(err) && !kerr.IsRetriable(described.Error()) {
			return
		}
	}
}

// describe asks as Kafka's admin client does: for a KIP-848 group first, then for a classic one.
func (t Tool) describe(ctx context.Context, name string) (group, error) {
	t.awaitCoordinator(ctx, name)
	// Any failure falls through: an older broker lacks this request, and a real fault will strike the next one too.
	modern, _ := t.Admin.DescribeConsumerGroups(ctx, name)
	if described, found := modern[name]; found && described.Err == nil {
		return group{DescribedConsumerGroup: described}, nil
	}
	classic, err := t.Admin.DescribeGroups(ctx, name)
	if err != nil {
		return group{}, err
	}
	described := classic[name]
	if errors.Is(described.Err, kerr.GroupIDNotFound) {
		described.State, described.Err = dead, nil
	}
	g := group{classic: true}
	g.Group, g.Coordinator, g.State, g.AssignorName = name, described.Coordinator, described.State, described.Protocol
	for _, m := range described.Members {
		member := kadm.ConsumerGroupMember{MemberID: m.MemberID, InstanceID: m.InstanceID, ClientID: m.ClientID, ClientHost: m.ClientHost}
		if assigned, ok := m.Assigned.AsConsumer(); ok {
			for _, topic := range assigned.Topics {
				member.Assignment.Add(topic.Topic, topic.Partitions...)
			}
		}
		g.Members = append(g.Members, member)
	}
	return g, described.Err
}

// committed returns a group's offsets, leaving out partitions in which it has none.
func (t Tool) committed(ctx context.Context, name string) (kadm.Offsets, error) {
	responses, err := t.Admin.FetchOffsets(ctx, name)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil, nil
	}
	offsets := responses.Offsets()
	offsets.DeleteFunc(func(offset kadm.Offset) bool { return offset.At < 0 })
	return offsets, errors.Join(err, responses.Error())
}

// Summary is what a group is, apart from its offsets.
type Summary struct {
	Name    string
	Members int
	// Topics are those that its members own, or in which it has committed.
	Topics            []string
	Classic, IsStatic bool
	Assignor          string
}

// Summarize only reads.
func (t Tool) Summarize(ctx context.Context, name string) (Summary, error) {
	g, err := t.describe(ctx, name)
	if err != nil {
		return Summary{}, err
	}
	offsets, err := t.committed(ctx, name)
	s := Summary{Name: name, Members: len(g.Members), Topics: offsets.TopicsSet().Topics(), Classic: g.classic, Assignor: g.AssignorName}
	for _, m := range g.Members {
		s.Topics, s.IsStatic = append(s.Topics, m.Assignment.Topics()...), s.IsStatic || m.InstanceID != nil
	}
	s.Topics = slices.Compact(slices.Sorted(slices.Values(s.Topics)))
	return s, err
}
