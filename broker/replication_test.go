package broker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

const all int16 = -1

// replicated is three brokers and one partition that broker 1 leads, with min.insync.replicas=2.
func replicated(t *testing.T, settings ...string) *lab {
	t.Helper()
	l := newLab(t, 3, append([]string{"min.insync.replicas=2"}, settings...)...)
	l.createTopic([][]int32{{1, 2, 3}})
	return l
}

func TestCutOffLeaderAcknowledgesAloneAndTruncatesOnItsReturn(t *testing.T) {
	l := replicated(t)
	l.produce(1, all, nil, "kept")
	heal := l.cut(1, 2, 3, controllerID)
	l.produce(1, 1, nil, "lost")
	l.produce(1, all, kerr.RequestTimedOut, "unknown")
	l.requireLog(1, "kept")

	l.awaitState(2, 2, 3)
	l.produce(2, all, nil, "new")
	heal()
	l.awaitState(2, 1, 2, 3)
	if !slices.Contains(l.events, event.Event(event.LogTruncated{TopicPartition: partition0, Broker: 1, From: 3, To: 1})) {
		t.Fatal("broker 1 did not truncate from 3 to 1")
	}
	l.requireLog(1, "kept", "new")
	l.requireAgreement()
}

func TestBelowMinISRWritesAreRefusedAndTheHighWatermarkStands(t *testing.T) {
	l := replicated(t)
	heal := l.cut(1, 2, 3)
	l.produce(1, 1, nil, "a")
	l.awaitState(1, 1)
	l.produce(1, all, kerr.NotEnoughReplicas, "refused")
	l.produce(1, 1, nil, "b")
	l.requireLog(1)
	heal()
	l.awaitState(1, 1, 2, 3)
	l.requireLog(1, "a", "b")
}

func TestIdleFollowersStayInSync(t *testing.T) {
	l := replicated(t, "replica.lag.time.max.ms=2000")
	l.produce(1, all, nil, "a")
	l.world.RunFor(time.Minute)
	// For less than the lag limit, but across a check of it, the followers cannot get the first record in a minute.
	heal := l.cut(1, 2, 3)
	l.produce(1, 1, nil, "b")
	l.world.RunFor(1100 * time.Millisecond)
	heal()
	requireEqual(t, l.state[partition0].PartitionEpoch, 0)
}

func TestNewLeaderGivesNoEndOffsetUntilItsHighWatermarkIsCurrent(t *testing.T) {
	l := replicated(t)
	l.produce(1, all, nil, "a")
	requireEqual(t, l.listOffset(1, -1).Offset, 1)
	heal := l.cut(2, 3)
	l.kill(1)
	l.awaitState(2, 2, 3)
	requireCode(t, l.listOffset(2, -1).ErrorCode, kerr.OffsetNotAvailable)
	requireCode(t, l.listOffset(2, -2).ErrorCode, nil)
	heal()
	l.world.RunFor(20 * time.Second)
	requireEqual(t, l.listOffset(2, -1).Offset, 1)
}

func TestHighWatermarkWaitsForAReplicaThatIsOnlyProposed(t *testing.T) {
	l := replicated(t, "replica.lag.time.max.ms=1000")
	heal := l.cut(1, 3)
	l.produce(1, 1, nil, "a")
	l.awaitState(1, 1, 2)

	proposed := false
	l.world.Network().Intercept(host.Interception{
		Matches: func(_, _ string, request []byte) bool {
			header, _ := wire.PeekRequest(request)
			return header.Key == int16(kmsg.AlterPartition)
		},
		Hold: time.Minute, Fired: func(_, _ string) { proposed = true },
	})
	heal()
	l.await("broker 3 is proposed", func() bool { return proposed })
	l.cut(1, 3)
	l.produce(1, all, kerr.RequestTimedOut, "b")
}

func TestFencedFollowerThatStillFetchesStaysOut(t *testing.T) {
	l := replicated(t)
	heal := l.cut(3, controllerID)
	l.awaitState(1, 1, 2)
	l.produce(1, all, nil, "a")
	l.world.RunFor(10 * time.Second)
	l.requireLog(3, "a")
	requireEqual(t, len(l.state[partition0].ISR), 2)
	heal()
	l.awaitState(1, 1, 2, 3)
}

func TestLogsAgreeAfterLeadersAlternateUncleanly(t *testing.T) {
	l := newLab(t, 2, "unclean.leader.election.enable=true")
	l.createTopic([][]int32{{1, 2}})
	l.produce(1, all, nil, "both")
	l.stop(1)
	alone := func(id int32, values ...string) {
		l.awaitState(id, id)
		for _, value := range values {
			l.produce(id, all, nil, value)
		}
	}
	handOver := func(from, to int32) {
		l.stop(from)
		l.start(to)
	}
	alone(2, "b1")
	handOver(2, 1)
	alone(1, "a1", "a2", "a3")
	handOver(1, 2)
	alone(2, "b2")
	handOver(2, 1)
	alone(1, "a4", "a5")
	l.start(2)
	l.awaitState(1, 1, 2)
	l.world.RunFor(time.Second)
	l.requireLog(2, "both", "a1", "a2", "a3", "a4", "a5")
	l.requireAgreement()
}

func TestEligibleReplicaLeadsAfterTheLastInSyncOneLosesPower(t *testing.T) {
	l := replicated(t)
	l.stop(3)
	l.produce(1, all, nil, "a")
	l.stop(2)
	l.machine(1).PowerLoss()
	l.start(1)
	l.awaitState(event.NoLeader)
	l.start(2)
	l.awaitState(2, 1, 2)
	l.requireLog(2, "a")
}

func TestFlushedWritesSurviveLosingAllPower(t *testing.T) {
	l := replicated(t, "log.flush.interval.messages=1")
	l.produce(1, all, nil, "a", "b")
	l.produce(1, all, nil, "c")
	for id := range int32(3) {
		l.machine(id + 1).PowerLoss()
	}
	for id := range int32(3) {
		l.start(id + 1)
	}
	l.world.RunFor(10 * time.Second)
	l.requireLog(l.state[partition0].Leader, "a", "b", "c")
}

func TestRepeatedBatchKeepsItsOffsetAcrossFailoverAndRestart(t *testing.T) {
	l := replicated(t)
	init := kmsg.NewPtrInitProducerIDRequest()
	init.Version = 5
	id := ask[*kmsg.InitProducerIDResponse](l, 1, init).ProducerID
	send := func(broker, sequence int32) kmsg.ProduceResponseTopicPartition {
		return l.produceBatch(broker, all, l.records(batch.Options{ProducerID: id, BaseSequence: sequence}, "x"))
	}
	send(1, 0)
	send(1, 1)
	requireCode(t, send(1, 3).ErrorCode, kerr.OutOfOrderSequenceNumber)
	l.kill(1)
	l.awaitState(2, 2, 3)
	requireEqual(t, send(2, 1).BaseOffset, 1)

	l.start(1)
	l.awaitState(2, 1, 2, 3)
	l.stop(2)
	l.awaitState(1, 1, 3)
	requireEqual(t, send(1, 0).BaseOffset, 0)
	l.requireLog(1, "x", "x")
}

func TestWithoutAControllerDataFlowsUntilTheISRMustChange(t *testing.T) {
	l := replicated(t)
	l.kill(controllerID)
	l.produce(1, all, nil, "a")
	l.kill(3)
	l.world.RunFor(time.Minute)
	l.produce(1, all, kerr.RequestTimedOut, "b")
	l.start(controllerID)
	l.awaitState(1, 1, 2)
	l.requireLog(1, "a", "b")
}

// The limits cut the second batch before its format version, inside its header and inside its records.
func TestAFollowerCatchesUpThroughCutBatches(t *testing.T) {
	for _, extraBytes := range []int{5, 30, 65} {
		l := newLab(t, 2, fmt.Sprint("replica.fetch.max.bytes=", 69+extraBytes))
		requireEqual(t, len(l.records(batch.NoProducer, "a")), 69)
		l.createTopic([][]int32{{1, 2}})
		l.stop(2)
		values := strings.Fields("a b c d e")
		for _, value := range values {
			l.produce(1, 1, nil, value)
		}
		l.start(2)
		l.awaitState(1, 1, 2)
		l.stop(1)
		l.awaitState(2, 2)
		l.requireLog(2, values...)
		requireEqual(t, slices.ContainsFunc(l.events, func(e event.Event) bool { return strings.Contains(e.String(), "cannot copy") }), false)
	}
}
