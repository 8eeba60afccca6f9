package group_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

func TestGroupsForgetTheOffsetsOfADeletedTopic(t *testing.T) {
	l := newClassicLab(t, 1)
	l.requireCommit(standaloneCommit(7), nil)
	l.DeleteTopic(5, nil)
	l.CreateTopic([][]int32{{1}})
	l.requireOffset(-1)
	l.requireCommit(standaloneCommit(3), nil)
	l.restartOnlyBroker()
	l.requireOffset(3)
}

func TestGroupsStartAfreshOnceTheOffsetsTopicIsDeleted(t *testing.T) {
	l := newClassicLab(t, 1)
	l.requireCommit(standaloneCommit(7), nil)
	resp := rig.Ask[*kmsg.DeleteTopicsResponse](l.Cluster, 1, &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{"__consumer_offsets"}})
	rig.RequireCode(t, resp.Topics[0].ErrorCode, nil)
	l.World.RunFor(time.Second)
	l.locate(1)
	l.requireOffset(-1)
	l.requireCommit(standaloneCommit(1), nil)
}

func TestConsumerGroupFollowsATopicThatGrowsAndGoes(t *testing.T) {
	g := newBeatGroup(t, 1)
	g.beat("a", 0, "2 [0 1 2 3]")
	g.GrowTopic(5, nil)
	g.beat("a", 2, "3 [0 1 2 3 4]")
	g.DeleteTopic(6, nil)
	g.beat("a", 3, "3 []")
}
