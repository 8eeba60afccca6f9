package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/placement"
)

const elrFeature = "eligible.leader.replicas.version"

// survey is what a cluster says of itself before a run.
type survey struct {
	// brokers is in order of id.
	brokers []kadm.BrokerDetail
	// settings is those of the first broker, and the cluster's features.
	settings map[string]string
	// brokersVote says that every controller is a broker too.
	brokersVote bool
}

func takeSurvey(ctx context.Context, client *kgo.Client) (survey, error) {
	admin := kadm.NewClient(client)
	metadata, err := admin.Metadata(ctx, placement.OffsetsTopic)
	if err != nil {
		return survey{}, err
	}
	if len(metadata.Brokers) == 0 {
		return survey{}, errors.New("it lists no broker")
	}
	s := survey{brokers: metadata.Brokers, settings: map[string]string{elrFeature: "0"}}
	slices.SortFunc(s.brokers, func(a, b kadm.BrokerDetail) int { return cmp.Compare(a.NodeID, b.NodeID) })

	described, err := admin.DescribeBrokerConfigs(ctx, s.brokers[0].NodeID)
	for _, broker := range described {
		err = cmp.Or(err, broker.Err)
		for _, setting := range broker.Configs {
			if setting.Value != nil {
				s.settings[setting.Key] = *setting.Value
			}
		}
	}
	if err != nil {
		return survey{}, fmt.Errorf("reading the settings of broker %d: %w", s.brokers[0].NodeID, err)
	}
	// The offsets topic keeps the shape that it was created with, whatever the settings say now.
	if offsets := metadata.Topics[placement.OffsetsTopic].Partitions; len(offsets) > 0 {
		s.settings["offsets.topic.num.partitions"] = strconv.Itoa(len(offsets))
		s.settings["offsets.topic.replication.factor"] = strconv.Itoa(offsets.NumReplicas())
	}

	ask := kmsg.NewPtrApiVersionsRequest()
	ask.ClientSoftwareName, ask.ClientSoftwareVersion = "brokerlab", "1"
	versions, err := ask.RequestWith(ctx, client)
	if err != nil {
		return survey{}, fmt.Errorf("reading its features: %w", err)
	}
	for _, feature := range versions.FinalizedFeatures {
		s.settings[feature.Name] = strconv.Itoa(int(feature.MaxVersionLevel))
	}
	s.brokersVote = s.holdsVoters(ctx, client)
	return s, nil
}

// holdsVoters is false also for a cluster that will not describe its quorum, as managed ones do not.
func (s survey) holdsVoters(ctx context.Context, client *kgo.Client) bool {
	ask := kmsg.NewPtrDescribeQuorumRequest()
	ask.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}}}
	quorum, err := ask.RequestWith(ctx, client)
	if err != nil || len(quorum.Topics) == 0 || len(quorum.Topics[0].Partitions) == 0 {
		return false
	}
	voters := quorum.Topics[0].Partitions[0].CurrentVoters
	for _, voter := range voters {
		if !slices.Contains(s.ids(), voter.ReplicaID) {
			return false
		}
	}
	return len(voters) > 0
}

func (s survey) ids() []int32 { return kadm.BrokerDetails(s.brokers).NodeIDs() }

// idsAt turns a scenario's broker numbers, which count from 1 in order of id, into ids.
func (s survey) idsAt(places []int32) []int32 {
	ids := make([]int32, len(places))
	for i, place := range places {
		ids[i] = s.brokers[place-1].NodeID
	}
	return ids
}
