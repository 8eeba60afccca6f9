package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// cleanupPatience bounds each step of the clean-up. It outlasts a group member's default session.
	cleanupPatience = time.Minute
	// attemptPatience keeps one silent broker from using up a whole step.
	attemptPatience = 10 * time.Second
	retryPause      = 200 * time.Millisecond
)

// persist repeats an attempt until it succeeds, is forbidden, or has taken cleanupPatience.
func persist(attempt func(context.Context) error) error {
	for deadline := time.Now().Add(cleanupPatience); ; time.Sleep(retryPause) {
		ctx, cancel := context.WithTimeout(context.Background(), attemptPatience)
		err := attempt(ctx)
		cancel()
		_, forbidden := errors.AsType[*kadm.AuthError](err)
		if err == nil || forbidden || errors.Is(err, kerr.TopicDeletionDisabled) || time.Now().After(deadline) {
			return err
		}
	}
}

func awaitBrokers(client *kgo.Client, ids []int32) error {
	return persist(func(ctx context.Context) error {
		ask := kmsg.NewPtrMetadataRequest()
		ask.Topics = []kmsg.MetadataRequestTopic{}
		for _, id := range ids {
			// Each is asked about itself, since the others list a dead broker until its session ends.
			answer, err := ask.RequestWith(ctx, client.Broker(int(id)))
			if err == nil && !slices.ContainsFunc(answer.Brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == id }) {
				err = errors.New("it is fenced")
			}
			if err != nil {
				return fmt.Errorf("broker %d: %w", id, err)
			}
		}
		return nil
	})
}

func deleteTopics(client *kgo.Client, names []string) error {
	return persist(func(ctx context.Context) error {
		answers, err := kadm.NewClient(client).DeleteTopics(ctx, names...)
		for _, answer := range answers {
			if !errors.Is(answer.Err, kerr.UnknownTopicOrPartition) {
				err = cmp.Or(err, answer.Err)
			}
		}
		return err
	})
}

func deleteGroups(client *kgo.Client, names []string) error {
	return persist(func(ctx context.Context) error {
		answers, err := kadm.NewClient(client).DeleteGroups(ctx, names...)
		for _, answer := range answers {
			if errors.Is(answer.Err, kerr.NonEmptyGroup) {
				evictMembers(ctx, client, answer.Group)
			}
			if !errors.Is(answer.Err, kerr.GroupIDNotFound) {
				err = cmp.Or(err, answer.Err)
			}
		}
		return err
	})
}

// evictMembers leaves a group on behalf of clients that ended without doing so, under either protocol. It ignores
// failures, since the members' sessions end by themselves, only later.
func evictMembers(ctx context.Context, client *kgo.Client, group string) {
	admin := kadm.NewClient(client)
	classic, _ := admin.DescribeGroups(ctx, group)
	for _, member := range classic[group].Members {
		leave := kmsg.NewPtrLeaveGroupRequest()
		leave.Group, leave.MemberID = group, member.MemberID
		leave.Members = []kmsg.LeaveGroupRequestMember{{MemberID: member.MemberID, InstanceID: member.InstanceID}}
		_, _ = leave.RequestWith(ctx, client)
	}
	incremental, _ := admin.DescribeConsumerGroups(ctx, group)
	for _, member := range incremental[group].Members {
		leave := kmsg.NewPtrConsumerGroupHeartbeatRequest()
		leave.Group, leave.MemberID, leave.InstanceID, leave.MemberEpoch = group, member.MemberID, member.InstanceID, -1
		_, _ = leave.RequestWith(ctx, client)
	}
}
