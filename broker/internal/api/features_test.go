package api_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
)

func features(l *rig.Cluster, version int16) (supported, finalized string) {
	resp := rig.Ask[*kmsg.ApiVersionsResponse](l, 1, &kmsg.ApiVersionsRequest{Version: version, ClientSoftwareName: "test", ClientSoftwareVersion: "1"})
	for _, f := range resp.SupportedFeatures {
		supported += fmt.Sprintf("%s=%d-%d ", strings.TrimSuffix(f.Name, ".version"), f.MinVersion, f.MaxVersion)
	}
	for _, f := range resp.FinalizedFeatures {
		finalized += fmt.Sprintf("%s=%d ", strings.TrimSuffix(f.Name, ".version"), f.MaxVersionLevel)
	}
	return strings.TrimSpace(supported), strings.TrimSpace(finalized)
}

func TestAPIVersionsGiveTheFeatures(t *testing.T) {
	l := rig.Start(t, 1)
	supported, finalized := features(l, 4)
	rig.RequireEqual(t, supported, "eligible.leader.replicas=0-1 group=0-1 metadata=33-33 transaction=0-2")
	rig.RequireEqual(t, finalized, "eligible.leader.replicas=1 group=1 metadata=33 transaction=2")
	supported, _ = features(l, 3)
	rig.RequireEqual(t, supported, "metadata=33-33")

	_, finalized = features(rig.Start(t, 1, "transaction.version=1", "eligible.leader.replicas.version=0"), 3)
	rig.RequireEqual(t, finalized, "group=1 metadata=33 transaction=1")
}

func TestEligibleLeaderReplicasAreAdvertisedAsTheControllerHasThem(t *testing.T) {
	l := rig.Start(t, 1)
	l.Stop(rig.ControllerID)
	l.Settings["eligible.leader.replicas.version"] = "0"
	l.Start(rig.ControllerID)
	l.World.RunFor(5 * time.Second)
	_, finalized := features(l, 4)
	rig.RequireEqual(t, finalized, "group=1 metadata=33 transaction=2")
}

const upgrade, downgrade = 1, 2

// featureUpdates reads levels such as "group=0".
func featureUpdates(upgradeType int8, levels ...string) *kmsg.UpdateFeaturesRequest {
	req := &kmsg.UpdateFeaturesRequest{Version: 2}
	for _, pair := range levels {
		name, text, _ := strings.Cut(pair, "=")
		level, _ := strconv.Atoi(text)
		req.FeatureUpdates = append(req.FeatureUpdates, kmsg.UpdateFeaturesRequestFeatureUpdate{
			Feature: name + ".version", MaxVersionLevel: int16(level), UpgradeType: upgradeType, AllowDowngrade: upgradeType == downgrade,
		})
	}
	return req
}

func update(l *rig.Cluster, want *kerr.Error, req *kmsg.UpdateFeaturesRequest) {
	l.T.Helper()
	rig.RequireCode(l.T, rig.Ask[*kmsg.UpdateFeaturesResponse](l, 1, req).ErrorCode, want)
	l.World.RunFor(100 * time.Millisecond)
}

func TestUpdatedFeaturesOverruleTheSettingsAndOutliveASnapshot(t *testing.T) {
	l := rig.Start(t, 1, "transaction.version=1", "metadata.log.max.record.bytes.between.snapshots=1")
	epoch := func() int64 {
		return rig.Ask[*kmsg.ApiVersionsResponse](l, 1, &kmsg.ApiVersionsRequest{Version: 4, ClientSoftwareName: "test", ClientSoftwareVersion: "1"}).FinalizedFeaturesEpoch
	}
	before := epoch()
	update(l, nil, featureUpdates(upgrade, "transaction=2", "metadata=33"))
	rig.RequireEqual(t, epoch() > before, true)
	update(l, nil, featureUpdates(downgrade, "group=0", "eligible.leader.replicas=0", "share=0"))

	l.Stop(1)
	l.Stop(rig.ControllerID)
	l.Start(rig.ControllerID)
	l.Start(1)
	_, finalized := features(l, 4)
	rig.RequireEqual(t, finalized, "metadata=33 transaction=2")
	heartbeat := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: "g", MemberID: "a", MemberEpoch: 1, RebalanceTimeoutMillis: -1}
	rig.RequireCode(t, rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](l, 1, heartbeat).ErrorCode, kerr.UnsupportedVersion)
	update(l, nil, featureUpdates(upgrade, "group=1"))
	rig.RequireCode(t, rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](l, 1, heartbeat).ErrorCode, kerr.NotCoordinator)
}

func TestABadUpdateChangesNoFeature(t *testing.T) {
	l := rig.Start(t, 1, "transaction.version=1")
	inVersion0, dryRun := featureUpdates(downgrade, "group=0"), featureUpdates(downgrade, "group=0")
	inVersion0.Version, dryRun.ValidateOnly = 0, true
	for _, bad := range []*kmsg.UpdateFeaturesRequest{
		featureUpdates(upgrade, "transaction=0"), featureUpdates(upgrade, "transaction=3"), featureUpdates(upgrade, "transaction=2", "share=1"),
		featureUpdates(downgrade, "group=0", "transaction=2"), featureUpdates(downgrade, "group=-1"), featureUpdates(downgrade, "metadata=32"),
		featureUpdates(downgrade, "unheard=0"), featureUpdates(0, "transaction=2"), inVersion0,
	} {
		update(l, kerr.InvalidUpdateVersion, bad)
	}
	update(l, nil, dryRun)
	_, finalized := features(l, 4)
	rig.RequireEqual(t, finalized, "eligible.leader.replicas=1 group=1 metadata=33 transaction=1")
}

func TestTheELRIsTurnedOnAndOffWhileTheClusterRuns(t *testing.T) {
	l := rig.Start(t, 3, "eligible.leader.replicas.version=0", "min.insync.replicas=2")
	l.CreateTopic([][]int32{{2, 3}})
	_, firstBroker, _ := configurables(l)
	firstBroker.edit(nil, "set min.insync.replicas=1")
	update(l, nil, featureUpdates(upgrade, "eligible.leader.replicas=1"))
	firstBroker.shows("min.insync.replicas", "2 DYNAMIC_DEFAULT_BROKER:2 STATIC_BROKER:2 DEFAULT:1")
	l.Stop(3)
	l.Stop(2)
	rig.RequireEqual(t, fmt.Sprint(l.State[rig.Partition0].ELR), "[2 3]")

	update(l, nil, featureUpdates(downgrade, "eligible.leader.replicas=0"))
	l.Start(3)
	l.AwaitState(3, 3)
	rig.RequireEqual(t, len(l.State[rig.Partition0].ELR), 0)
	l.Stop(3)
	rig.RequireEqual(t, l.State[rig.Partition0].Leader, event.NoLeader)
	rig.RequireEqual(t, fmt.Sprint(l.State[rig.Partition0].ISR), "[3]")
}

func TestTheTransactionCoordinatorObeysANewLevelAtOnce(t *testing.T) {
	l := rig.Start(t, 1, "transaction.state.log.num.partitions=1", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1")
	rig.Ask[*kmsg.FindCoordinatorResponse](l, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: "a"})
	l.World.RunFor(2 * time.Second)
	// The stored state opens with its version, which is 0 only under level 0.
	storedVersion := func(id string, offset int64) string {
		rig.RequireCode(t, rig.Ask[*kmsg.InitProducerIDResponse](l, 1, &kmsg.InitProducerIDRequest{
			Version: 4, TransactionalID: &id, TransactionTimeoutMillis: 10_000, ProducerID: -1, ProducerEpoch: -1,
		}).ErrorCode, nil)
		fetch := rig.FetchRequest(offset, 0)
		fetch.Topics[0].Topic = "__transaction_state"
		return rig.ValuesOf(t, l.Fetch(1, fetch).RecordBatches)[0][:2]
	}
	rig.RequireEqual(t, storedVersion("a", 0), "\x00\x01")
	update(l, nil, featureUpdates(downgrade, "transaction=0"))
	rig.RequireEqual(t, storedVersion("b", 1), "\x00\x00")
}
