package configs_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
)

// setForAll changes a setting of every broker, or deletes one that comes without a value.
func setForAll(l *rig.Cluster, want *kerr.Error, setting string) {
	l.T.Helper()
	name, value, sets := strings.Cut(setting, "=")
	edit := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: name, Value: &value}
	if !sets {
		edit.Op = kmsg.IncrementalAlterConfigOpDelete
	}
	resp := rig.Ask[*kmsg.IncrementalAlterConfigsResponse](l, 1, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeBroker, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{edit}},
	}})
	rig.RequireCode(l.T, resp.Resources[0].ErrorCode, want)
	l.World.RunFor(100 * time.Millisecond)
}

// changes has, for each dynamic setting that is not a topic's default, a test that changes it on a running broker.
var changes = map[string]func(*testing.T){
	"transaction.partition.verification.enable": func(t *testing.T) {
		l := withOffsetsTopic(t)
		// No transaction coordinator exists, so a write gets in only if none is asked.
		write := func(producer int64, wantProduce, wantCommit *kerr.Error) {
			t.Helper()
			req := rig.ProduceRequest(1, 0, l.Records(batch.Options{ProducerID: producer, Transactional: true}, "a"))
			req.TransactionID = new("writer")
			rig.RequireCode(t, rig.Ask[*kmsg.ProduceResponse](l, 1, req).Topics[0].Partitions[0].ErrorCode, wantProduce)
			rig.RequireCode(t, rig.Ask[*kmsg.TxnOffsetCommitResponse](l, 1, &kmsg.TxnOffsetCommitRequest{
				Version: 4, TransactionalID: "writer", Group: "g", ProducerID: producer, Generation: -1,
				Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: rig.Topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{}}}},
			}).Topics[0].Partitions[0].ErrorCode, wantCommit)
		}
		write(7, kerr.NotEnoughReplicas, kerr.CoordinatorNotAvailable)
		setForAll(l, nil, "transaction.partition.verification.enable=false")
		write(7, nil, nil)
		setForAll(l, nil, "transaction.partition.verification.enable")
		write(8, kerr.NotEnoughReplicas, kerr.CoordinatorNotAvailable)
	},
	"group.consumer.assignment.interval.ms": func(t *testing.T) {
		l := withOffsetsTopic(t, "group.consumer.assignment.interval.ms=15000")
		epochOfNew := func(member string) int32 {
			return rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](l, 1, &kmsg.ConsumerGroupHeartbeatRequest{
				Version: 1, Group: "g", MemberID: member, SubscribedTopicNames: []string{rig.Topic}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
			}).MemberEpoch
		}
		rig.RequireEqual(t, epochOfNew("a"), 2)
		rig.RequireEqual(t, epochOfNew("b"), 2)
		setForAll(l, nil, "group.consumer.assignment.interval.ms=0")
		rig.RequireEqual(t, epochOfNew("c"), 4)
	},
	"producer.id.expiration.ms": func(t *testing.T) {
		l := rig.Start(t, 1, "producer.id.expiration.check.interval.ms=1000")
		l.CreateTopic([][]int32{{1}})
		write := func(sequence int32, want *kerr.Error) {
			t.Helper()
			l.World.RunFor(10 * time.Second)
			rig.RequireCode(t, l.ProduceBatch(1, 1, l.Records(batch.Options{ProducerID: 7, BaseSequence: sequence}, "a")).ErrorCode, want)
		}
		write(0, nil)
		write(5, kerr.OutOfOrderSequenceNumber)
		setForAll(l, nil, "producer.id.expiration.ms=1000")
		write(5, nil)
	},
	"max.connections": func(t *testing.T) { requireLockOutAfter(t, "max.connections=0") },
	"max.connections.per.ip": func(t *testing.T) {
		requireLockOutAfter(t, "max.connections.per.ip.overrides=10.9.9.9:5", "max.connections.per.ip=0")
	},
	"log.cleaner.backoff.ms": func(t *testing.T) {
		requireCleaningAfter(t, "log.cleaner.backoff.ms=3600000", "log.cleaner.backoff.ms=1000")
	},
	"log.cleaner.threads":               func(t *testing.T) { requireCleaningAfter(t, "log.cleaner.threads=0", "log.cleaner.threads=1") },
	"log.cleaner.dedupe.buffer.size":    func(t *testing.T) { requireShortRoundAfter(t, "log.cleaner.dedupe.buffer.size=48") },
	"log.cleaner.io.buffer.load.factor": func(t *testing.T) { requireShortRoundAfter(t, "log.cleaner.io.buffer.load.factor=0.0000002") },
}

func TestEveryEffectiveDynamicSettingChangesOnARunningBroker(t *testing.T) {
	for _, d := range settings.Broker.All() {
		_, isTopicDefault := settings.TopicSettingOf(d.Name)
		switch {
		case !d.Is(settings.Effective) || !d.Is(settings.Dynamic):
		case isTopicDefault: // All take one path, which the package api tests.
		case strings.HasSuffix(d.Name, ".throttled.rate"): // The package replica changes both during a move.
		case d.Name == "max.connections.per.ip.overrides": // Simulated machines have no addresses, so the command's tests change it.
		case d.Name == "config.providers": // It acts on the node's file.
		case changes[d.Name] == nil:
			t.Errorf("nothing shows that a change of %s takes effect", d.Name)
		default:
			t.Run(d.Name, changes[d.Name])
		}
	}
}

func TestARunningBrokerKeepsACleanerThread(t *testing.T) {
	setForAll(rig.Start(t, 1), kerr.InvalidRequest, "log.cleaner.threads=0")
}

func TestAChangeStillAppliesAfterARestart(t *testing.T) {
	l := withUncleanedLog(t, "log.cleaner.threads=0")
	setForAll(l, nil, "log.cleaner.threads=1")
	l.Stop(1)
	l.Start(1)
	rig.RequireEqual(t, keysAMinuteLater(l), "bac")
}

func withOffsetsTopic(t *testing.T, file ...string) *rig.Cluster {
	l := rig.Start(t, 1, append(file, "offsets.topic.num.partitions=1", "offsets.topic.replication.factor=1")...)
	rig.Ask[*kmsg.FindCoordinatorResponse](l, 1, &kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
	l.CreateTopic([][]int32{{1}})
	return l
}

// withUncleanedLog has a segment for each of the keys a, b and a, and an active one, before the cleaner first looks.
func withUncleanedLog(t *testing.T, file ...string) *rig.Cluster {
	l := rig.Start(t, 1, file...)
	l.CreateTopic([][]int32{{1}}, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0.9")
	for _, key := range []string{"a", "b", "a", "c"} {
		var builder batch.Builder
		builder.Append(l.Client.Wall().UnixMilli(), []byte(key), []byte(key), nil)
		rig.RequireCode(t, l.ProduceBatch(1, 1, builder.Build(batch.NoProducer)).ErrorCode, nil)
		l.World.RunFor(time.Second)
	}
	return l
}

// keysAMinuteLater is what a consumer then reads.
func keysAMinuteLater(l *rig.Cluster) (keys string) {
	l.World.RunFor(time.Minute)
	for offset := int64(0); offset < 4; {
		b, _, err := batch.Next(l.Fetch(1, rig.FetchRequest(offset, 0)).RecordBatches)
		rig.RequireEqual(l.T, err, nil)
		keys, offset = keys+strings.Join(rig.ValuesOf(l.T, b), ""), b.LastOffset()+1
	}
	return keys
}

func requireCleaningAfter(t *testing.T, file, change string) {
	l := withUncleanedLog(t, file)
	rig.RequireEqual(t, keysAMinuteLater(l), "abac")
	setForAll(l, nil, change)
	rig.RequireEqual(t, keysAMinuteLater(l), "bac")
}

// requireShortRoundAfter takes a change that leaves the cleaner room for one key. Its first round then stops short of
// the second a, and leaves too little dirty for another.
func requireShortRoundAfter(t *testing.T, change string) {
	rig.RequireEqual(t, keysAMinuteLater(withUncleanedLog(t)), "bac")
	l := withUncleanedLog(t)
	setForAll(l, nil, change)
	rig.RequireEqual(t, keysAMinuteLater(l), "abac")
}

func requireLockOutAfter(t *testing.T, changes ...string) {
	l := rig.Start(t, 1)
	for _, change := range changes {
		setForAll(l, nil, change)
	}
	sent := rig.SendOn[*kmsg.MetadataResponse](l, l.Dial(1), &kmsg.MetadataRequest{})
	l.Await("the request fails", func() bool { return sent.Came })
	rig.RequireEqual(t, sent.Err != nil, true)
}
