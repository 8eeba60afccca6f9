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
	// Voters is empty for a cluster that will not describe its quorum, as managed ones do not.
	Voters []int32
	// BrokersVote says that every controller is known to be a broker too.
	BrokersVote bool
}

// TakeSurvey only reads.
func TakeSurvey(ctx context.Context, client *kgo.Client) (Survey, error) {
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
	s.Voters = votersOf(ctx, client)
	s.BrokersVote = len(s.Voters) > 0 && !slices.ContainsFunc(s.Voters, func(id int32) bool { return !slices.Contains(s.IDs(), id) })
	return s, nil
}

func votersOf(ctx context.Context, client *kgo.Client) (ids []int32) {
	ask := kmsg.NewPtrDescribeQuorumRequest()
	ask.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}}}
	quorum, err := ask.RequestWith(ctx, client)
	if err != nil || len(quorum.Topics) == 0 || len(quorum.Topics[0].Partitions) == 0 {
		return nil
	}
	for _, voter := range quorum.Topics[0].Partitions[0].CurrentVoters {
		ids = append(ids, voter.ReplicaID)
	}
	return ids
}

// IDs lists those of the brokers.
func (s Survey) IDs() []int32 { return kadm.BrokerDetails(s.Brokers).NodeIDs() }
