package replica_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

func TestCutOffLeaderAcknowledgesAloneAndTruncatesOnItsReturn(t *testing.T) {
	l := rig.Replicated(t)
	l.Produce(1, rig.AcksAll, nil, "kept")
	heal := l.Cut(1, 2, 3, rig.ControllerID)
	l.Produce(1, 1, nil, "lost")
	l.Produce(1, rig.AcksAll, kerr.RequestTimedOut, "unknown")
	l.RequireLog(1, "kept")

	l.AwaitState(2, 2, 3)
	l.Produce(2, rig.AcksAll, nil, "new")
	heal()
	l.AwaitState(2, 1, 2, 3)
	if !slices.Contains(l.Events, event.Event(event.LogTruncated{TopicPartition: rig.Partition0, Broker: 1, From: 3, To: 1})) {
		t.Fatal("broker 1 did not truncate from 3 to 1")
	}
	l.RequireLog(1, "kept", "new")
	l.RequireAgreement()
}

func TestBelowMinISRWritesAreRefusedAndTheHighWatermarkStands(t *testing.T) {
	l := rig.Replicated(t)
	heal := l.Cut(1, 2, 3)
	l.Produce(1, 1, nil, "a")
	l.AwaitState(1, 1)
	l.Produce(1, rig.AcksAll, kerr.NotEnoughReplicas, "refused")
	l.Produce(1, 1, nil, "b")
	l.RequireLog(1)
	heal()
	l.AwaitState(1, 1, 2, 3)
	l.RequireLog(1, "a", "b")
}

func TestIdleFollowersStayInSync(t *testing.T) {
	l := rig.Replicated(t, "replica.lag.time.max.ms=2000")
	l.Produce(1, rig.AcksAll, nil, "a")
	l.World.RunFor(time.Minute)
	// For less than the lag limit, but across a check of it, the followers cannot get the first record in a minute.
	heal := l.Cut(1, 2, 3)
	l.Produce(1, 1, nil, "b")
	l.World.RunFor(1100 * time.Millisecond)
	heal()
	rig.RequireEqual(t, l.State[rig.Partition0].PartitionEpoch, 0)
}

func TestNewLeaderGivesNoEndOffsetUntilItsHighWatermarkIsCurrent(t *testing.T) {
	l := rig.Replicated(t)
	l.Produce(1, rig.AcksAll, nil, "a")
	rig.RequireEqual(t, l.ListOffset(1, -1).Offset, 1)
	heal := l.Cut(2, 3)
	l.Kill(1)
	l.AwaitState(2, 2, 3)
	rig.RequireCode(t, l.ListOffset(2, -1).ErrorCode, kerr.OffsetNotAvailable)
	rig.RequireCode(t, l.ListOffset(2, -2).ErrorCode, nil)
	heal()
	l.World.RunFor(20 * time.Second)
	rig.RequireEqual(t, l.ListOffset(2, -1).Offset, 1)
}

func TestHighWatermarkWaitsForAReplicaThatIsOnlyProposed(t *testing.T) {
	l := rig.Replicated(t, "replica.lag.time.max.ms=1000")
	heal := l.Cut(1, 3)
	l.Produce(1, 1, nil, "a")
	l.AwaitState(1, 1, 2)

	proposed := false
	l.World.Network().Intercept(host.Interception{
		Matches: func(_, _ string, request []byte) bool {
			header, _ := wire.PeekRequest(request)
			return header.Key == int16(kmsg.AlterPartition)
		},
		Treat: func(_, _ string, _ []byte) host.Treatment {
			proposed = true
			return host.Treatment{Hold: time.Minute}
		},
	})
	heal()
	l.Await("broker 3 is proposed", func() bool { return proposed })
	l.Cut(1, 3)
	l.Produce(1, rig.AcksAll, kerr.RequestTimedOut, "b")
}

func TestFencedFollowerThatStillFetchesStaysOut(t *testing.T) {
	l := rig.Replicated(t)
	heal := l.Cut(3, rig.ControllerID)
	l.AwaitState(1, 1, 2)
	l.Produce(1, rig.AcksAll, nil, "a")
	l.World.RunFor(10 * time.Second)
	l.RequireLog(3, "a")
	rig.RequireEqual(t, len(l.State[rig.Partition0].ISR), 2)
	heal()
	l.AwaitState(1, 1, 2, 3)
}

func TestLogsAgreeAfterLeadersAlternateUncleanly(t *testing.T) {
	l := rig.Start(t, 2, "unclean.leader.election.enable=true")
	l.CreateTopic([][]int32{{1, 2}})
	l.Produce(1, rig.AcksAll, nil, "both")
	l.Stop(1)
	alone := func(id int32, values ...string) {
		l.AwaitState(id, id)
		for _, value := range values {
			l.Produce(id, rig.AcksAll, nil, value)
		}
	}
	handOver := func(from, to int32) {
		l.Stop(from)
		l.Start(to)
	}
	alone(2, "b1")
	handOver(2, 1)
	alone(1, "a1", "a2", "a3")
	handOver(1, 2)
	alone(2, "b2")
	handOver(2, 1)
	alone(1, "a4", "a5")
	l.Start(2)
	l.AwaitState(1, 1, 2)
	l.World.RunFor(time.Second)
	l.RequireLog(2, "both", "a1", "a2", "a3", "a4", "a5")
	l.RequireAgreement()
}

func TestEligibleReplicaLeadsAfterTheLastInSyncOneLosesPower(t *testing.T) {
	l := rig.Replicated(t)
	l.Stop(3)
	l.Produce(1, rig.AcksAll, nil, "a")
	l.Stop(2)
	l.Machine(1).PowerLoss()
	l.Start(1)
	l.AwaitState(event.NoLeader)
	l.Start(2)
	l.AwaitState(2, 1, 2)
	l.RequireLog(2, "a")
}

func TestFlushedWritesSurviveLosingAllPower(t *testing.T) {
	l := rig.Replicated(t, "log.flush.interval.messages=1")
	l.Produce(1, rig.AcksAll, nil, "a", "b")
	l.Produce(1, rig.AcksAll, nil, "c")
	for id := range int32(3) {
		l.Machine(id + 1).PowerLoss()
	}
	for id := range int32(3) {
		l.Start(id + 1)
	}
	l.World.RunFor(10 * time.Second)
	l.RequireLog(l.State[rig.Partition0].Leader, "a", "b", "c")
}

func TestRepeatedBatchKeepsItsOffsetAcrossFailoverAndRestart(t *testing.T) {
	l := rig.Replicated(t)
	init := kmsg.NewPtrInitProducerIDRequest()
	init.Version = 5
	id := rig.Ask[*kmsg.InitProducerIDResponse](l, 1, init).ProducerID
	send := func(broker, sequence int32) kmsg.ProduceResponseTopicPartition {
		return l.ProduceBatch(broker, rig.AcksAll, l.Records(batch.Options{ProducerID: id, BaseSequence: sequence}, "x"))
	}
	send(1, 0)
	send(1, 1)
	rig.RequireCode(t, send(1, 3).ErrorCode, kerr.OutOfOrderSequenceNumber)
	l.Kill(1)
	l.AwaitState(2, 2, 3)
	rig.RequireEqual(t, send(2, 0).BaseOffset, 0)

	l.Start(1)
	l.AwaitState(2, 1, 2, 3)
	l.Stop(2)
	l.AwaitState(1, 1, 3)
	rig.RequireEqual(t, send(1, 1).BaseOffset, 1)
	rig.RequireCode(t, send(1, 0).ErrorCode, kerr.OutOfOrderSequenceNumber) // A restart leaves only the last batch known.
	l.RequireLog(1, "x", "x")
}

// fencingCounter counts the requests that a node refuses for their leader epoch.
type fencingCounter struct {
	host.Host
	count *int
}

func (h fencingCounter) Emit(e event.Event) {
	if e == rare.RequestFromOlderEpoch {
		*h.count++
	}
	h.Host.Emit(e)
}

func TestFencedFollowerWaitsForMetadata(t *testing.T) {
	l, refusals := rig.Start(t, 3), 0
	l.Stop(1)
	l.Wrap = func(h host.Host) host.Host { return fencingCounter{h, &refusals} }
	l.Start(1)
	l.World.RunFor(10 * time.Second)
	l.CreateTopic([][]int32{{1, 2, 3}})
	heal := l.Cut(3, rig.ControllerID)
	l.Reassign(1, 3) // Losing a replica raises the leader epoch.
	l.World.RunFor(time.Second)
	first := refusals
	l.World.RunFor(5 * time.Second)
	if first == 0 || refusals > first {
		t.Fatalf("the leader refused %d fetches at once, and %d later", first, refusals-first)
	}
	heal()
	l.Produce(1, 1, nil, "a")
	l.World.RunFor(time.Minute)
	l.AwaitState(1, 1, 3)
	l.RequireLog(1, "a")
}

func TestWithoutAControllerDataFlowsUntilTheISRMustChange(t *testing.T) {
	l := rig.Replicated(t)
	l.Kill(rig.ControllerID)
	l.Produce(1, rig.AcksAll, nil, "a")
	l.Kill(3)
	l.World.RunFor(time.Minute)
	l.Produce(1, rig.AcksAll, kerr.RequestTimedOut, "b")
	l.Start(rig.ControllerID)
	l.AwaitState(1, 1, 2)
	l.RequireLog(1, "a", "b")
}

// The limits cut the second batch before its format version, inside its header and inside its records.
func TestAFollowerCatchesUpThroughCutBatches(t *testing.T) {
	for _, extraBytes := range []int{5, 30, 65} {
		l := rig.Start(t, 2, fmt.Sprint("replica.fetch.max.bytes=", 69+extraBytes))
		rig.RequireEqual(t, len(l.Records(batch.NoProducer, "a")), 69)
		l.CreateTopic([][]int32{{1, 2}})
		l.Stop(2)
		values := strings.Fields("a b c d e")
		for _, value := range values {
			l.Produce(1, 1, nil, value)
		}
		l.Start(2)
		l.AwaitState(1, 1, 2)
		l.Stop(1)
		l.AwaitState(2, 2)
		l.RequireLog(2, values...)
		rig.RequireEqual(t, slices.ContainsFunc(l.Events, func(e event.Event) bool { return strings.Contains(e.String(), "cannot copy") }), false)
	}
}
