package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (l *lab) features(version int16) (supported, finalized string) {
	resp := ask[*kmsg.ApiVersionsResponse](l, 1, &kmsg.ApiVersionsRequest{Version: version, ClientSoftwareName: "test", ClientSoftwareVersion: "1"})
	for _, f := range resp.SupportedFeatures {
		supported += fmt.Sprintf("%s=%d-%d ", strings.TrimSuffix(f.Name, ".version"), f.MinVersion, f.MaxVersion)
	}
	for _, f := range resp.FinalizedFeatures {
		finalized += fmt.Sprintf("%s=%d ", strings.TrimSuffix(f.Name, ".version"), f.MaxVersionLevel)
	}
	return strings.TrimSpace(supported), strings.TrimSpace(finalized)
}

func TestAPIVersionsGiveTheFeatures(t *testing.T) {
	l := newLab(t, 1)
	supported, finalized := l.features(4)
	requireEqual(t, supported, "eligible.leader.replicas=0-1 group=1-1 metadata=33-33 transaction=0-2")
	requireEqual(t, finalized, "eligible.leader.replicas=1 group=1 metadata=33 transaction=2")
	supported, _ = l.features(3)
	requireEqual(t, supported, "group=1-1 metadata=33-33")

	_, finalized = newLab(t, 1, "transaction.version=1", "eligible.leader.replicas.version=0").features(3)
	requireEqual(t, finalized, "group=1 metadata=33 transaction=1")
}

func TestEligibleLeaderReplicasAreAdvertisedAsTheControllerHasThem(t *testing.T) {
	l := newLab(t, 1)
	l.stop(controllerID)
	l.settings["eligible.leader.replicas.version"] = "0"
	l.start(controllerID)
	l.world.RunFor(5 * time.Second)
	_, finalized := l.features(4)
	requireEqual(t, finalized, "group=1 metadata=33 transaction=2")
}
