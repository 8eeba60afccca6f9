package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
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
	rig.RequireEqual(t, supported, "eligible.leader.replicas=0-1 group=1-1 metadata=33-33 transaction=0-2")
	rig.RequireEqual(t, finalized, "eligible.leader.replicas=1 group=1 metadata=33 transaction=2")
	supported, _ = features(l, 3)
	rig.RequireEqual(t, supported, "group=1-1 metadata=33-33")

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
