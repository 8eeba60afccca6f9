package api_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"
)

// setQuota takes an entity as in "user=ann client-id", where a type alone is its default.
func setQuota(l *rig.Cluster, entity, key string, limit float64) {
	entry := kmsg.AlterClientQuotasRequestEntry{Ops: []kmsg.AlterClientQuotasRequestEntryOp{{Key: key, Value: limit}}}
	for part := range strings.FieldsSeq(entity) {
		component := kmsg.AlterClientQuotasRequestEntryEntity{Type: part}
		if kind, name, ok := strings.Cut(part, "="); ok {
			component.Type, component.Name = kind, &name
		}
		entry.Entity = append(entry.Entity, component)
	}
	rig.RequireCode(l.T, wire.FirstError(rig.Ask[kmsg.Response](l, 1, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{entry}})), nil)
	l.World.RunFor(time.Second)
}

func kilobytes(l *rig.Cluster, n int) *kmsg.ProduceRequest {
	return rig.ProduceRequest(1, 0, l.Records(batch.NoProducer, strings.Repeat("x", 1000*n)))
}

// perSecond is the simulated rate that a client gets in the long run, though it takes no notice of throttle times.
func perSecond(l *rig.Cluster, amount func(*wire.Client) int) float64 {
	client, began, sum := l.Dial(1), l.World.Now(), 0
	for range 400 {
		sum += amount(client)
	}
	return float64(sum) / (l.World.Now() - began).Seconds()
}

func requireAbout(t *testing.T, got, want float64) {
	t.Helper()
	if got < 0.85*want || got > 1.25*want {
		t.Errorf("got %.0f, want about %.0f", got, want)
	}
}

func TestTheMostSpecificQuotaMutesAProducerDownToItsRate(t *testing.T) {
	l := rig.Start(t, 1, rig.Secure()...).As(rig.Admin)
	l.CreateTopic([][]int32{{1}})
	// Each overrules those before it.
	for i, entity := range []string{"client-id", "client-id=test", "user", "user client-id", "user client-id=test", "user=admin", "user=admin client-id", "user=admin client-id=test"} {
		limit := float64(1000 * (1 + i%2))
		setQuota(l, entity, settings.ProducerByteRate, limit)
		setQuota(l, "user=other client-id=test", settings.ProducerByteRate, 1)
		requireAbout(t, perSecond(l, func(client *wire.Client) int {
			rig.SendOn[*kmsg.ProduceResponse](l, client, kilobytes(l, 1)).Wait()
			return 1100
		}), limit)
	}
}

func TestAConsumerIsHeldToItsRateAndAFollowerIsNot(t *testing.T) {
	l := rig.Start(t, 2)
	l.CreateTopic([][]int32{{1, 2}}, "min.insync.replicas=2")
	setQuota(l, "client-id", settings.ConsumerByteRate, 1000)
	rig.Ask[*kmsg.ProduceResponse](l, 1, kilobytes(l, 1))
	l.World.RunFor(time.Second)
	requireAbout(t, perSecond(l, func(client *wire.Client) int {
		if topics := rig.SendOn[*kmsg.FetchResponse](l, client, rig.FetchRequest(0, 0)).Wait().Topics; len(topics) > 0 {
			return len(topics[0].Partitions[0].RecordBatches)
		}
		return 0
	}), 1000)
	for range 50 {
		l.Produce(1, rig.AcksAll, nil, strings.Repeat("x", 100_000))
	}
	l.AwaitState(1, 1, 2)
}

func TestARequestQuotaIsToldInAnyAnswer(t *testing.T) {
	l := rig.Start(t, 1)
	throttle := func() (millis int32) {
		for range 30 {
			millis = max(millis, rig.Ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 9}).ThrottleMillis)
		}
		return millis
	}
	rig.RequireEqual(t, throttle(), 0)
	setQuota(l, "client-id=test", settings.RequestPercentage, 0.01)
	rig.RequireEqual(t, throttle(), 1000)
}

func TestCredentialsACLsAndQuotasSurviveARestart(t *testing.T) {
	for name, snapshots := range map[string]string{"from the log": "20971520", "from a snapshot": "1"} {
		t.Run(name, func(t *testing.T) {
			l := rig.Start(t, 1, append(rig.Secure(), "metadata.log.max.record.bytes.between.snapshots="+snapshots)...)
			admin, ann, guesser := l.As(rig.Admin), *l, *l
			ann.Client, guesser.Client = rig.LoggingIn(l.Client, security.ScramSHA512, "ann", "right"), rig.LoggingIn(l.Client, security.ScramSHA512, "ann", "wrong")
			password, _ := security.Salt("ann", security.ScramSHA512, "right", security.MinIterations)
			rig.Ask[kmsg.Response](admin, 1, &kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{password.Upsertion()}})
			grant(l, "allow ann write topic:t")
			setQuota(admin, "user=ann", settings.ProducerByteRate, 1000)
			admin.CreateTopic([][]int32{{1}})
			l.Stop(1)
			l.Machine(rig.ControllerID).PowerLoss()
			l.Start(rig.ControllerID)
			l.Start(1)
			l.AwaitState(1, 1)
			l.World.RunFor(time.Second)

			written := rig.Ask[*kmsg.ProduceResponse](&ann, 1, kilobytes(l, 20))
			rig.RequireCode(t, wire.FirstError(written), nil)
			rig.RequireEqual(t, written.ThrottleMillis > 0, true)
			rig.RequireCode(t, ann.Fetch(1, rig.FetchRequest(0, 0)).ErrorCode, kerr.TopicAuthorizationFailed)
			guess := rig.SendOn[kmsg.Response](l, guesser.Dial(1), &kmsg.MetadataRequest{})
			l.Await("the guess fails", func() bool { return guess.Came })
			rig.RequireEqual(t, guess.Err != nil, true)
		})
	}
}
