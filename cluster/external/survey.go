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

// ELRFeature is off unless the cluster shows it.
const ELRFeature = "eligible.leader.replicas.version"

// Survey is what a cluster says of itself before a run.
type Survey struct {
	// Brokers is in order of id.
	Brokers []kadm.BrokerDetail
	// Settings is those of the first broker, and the cluster's features.
	Settings map[string]string
	// BrokersVote says that every controller is a broker too.
	BrokersVote bool
}

func takeSurvey(ctx context.Context, client *kgo.Client) (Survey, error) {
	admin := kadm.NewClient(client)
	metadata, err := admin.Metadata(ctx, placement.OffsetsTopic)
	if err != nil {
		return Survey{}, err
	}
	if len(metadata.Brokers) == 0 {
		return Survey{}, errors.New("it lists no broker")
	}
	s := Survey{Brokers: metadata.Brokers, Settings: map[string]string{ELRFeature: "0"}}
	slices.SortFunc(s.Brokers, func(a, b kadm.BrokerDetail) int { return cmp.Compare(a.NodeID, b.NodeID) })

	described, err := admin.DescribeBrokerConfigs(ctx, s.Brokers[0].NodeID)
	for _, broker := range described {
		err = cmp.Or(err, broker.Err)
		for _, setting := range broker.Configs {
			if setting.Value != nil {
				s.Settings[setting.Key] = *setting.Value
			}
		}
	}
	if err != nil {
		return Survey{}, fmt.Errorf("reading the settings of broker %d: %w", s.Brokers[0].NodeID, err)
	}
	// The offsets topic keeps the shape that it was created with, whatever the settings say now.
	if offsets := metadata.Topics[placement.OffsetsTopic].Partitions; len(offsets) > 0 {
		s.Settings["offsets.topic.num.partitions"] = strconv.Itoa(len(offsets))
		s.Settings["offsets.topic.replication.factor"] = strconv.Itoa(offsets.NumReplicas())
	}

	ask := kmsg.NewPtrApiVersionsRequest()
	ask.ClientSoftwareName, ask.ClientSoftwareVersion = "brokerlab", "1"
	versions, err := ask.RequestWith(ctx, client)
	if err != nil {
		return Survey{}, fmt.Errorf("reading its features: %w", err)
	}
	for _, feature := range versions.FinalizedFeatures {
		s.Settings[feature.Name] = strconv.Itoa(int(feature.MaxVersionLevel))
	}
	s.BrokersVote = s.holdsVoters(ctx, client)
	return s, nil
}

// holdsVoters is false also for a cluster that will not describe its quorum, as managed ones do not.
func (s Survey) holdsVoters(ctx context.Context, client *kgo.Client) bool {
	ask := kmsg.NewPtrDescribeQuorumRequest()
	ask.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}}}
	quorum, err := ask.RequestWith(ctx, client)
	if err != nil || len(quorum.Topics) == 0 || len(quorum.Topics[0].Partitions) == 0 {
		return false
	}
	voters := quorum.Topics[0].Partitions[0].CurrentVoters
	for _, voter := range voters {
		if !slices.Contains(s.IDs(), voter.ReplicaID) {
			return false
		}
	}
	return len(voters) > 0
}

// IDs lists those of the brokers.
func (s Survey) IDs() []int32 { return kadm.BrokerDetails(s.Brokers).NodeIDs() }
