package workloads_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

func TestAConsumerReadsEveryPartitionToItsSentinel(t *testing.T) {
	l := threePartitions(t)
	drain := l.consume(workloads.ConsumerSpec{Processing: 3 * time.Second, Config: config{"max.poll.records": "7"}})
	l.produceFor(2*time.Second, workloads.ProducerSpec{Keys: 100, Config: config{"linger.ms": "300"}})
	drain(l.finish())

	for partition := range int32(3) {
		if !slices.Equal(l.polled(partition), l.logged(partition)) {
			t.Errorf("partition %d: read %d records of %d", partition, len(l.polled(partition)), len(l.logged(partition)))
		}
	}
	perPoll := map[time.Duration]int{}
	for _, e := range l.find("audit", history.OK, history.OpPoll) {
		if perPoll[e.Time] += len(e.Records); perPoll[e.Time] > 7 || e.Offset != e.Records[0].Offset {
			t.Fatalf("a poll gave %d records, from position %d: %v", perPoll[e.Time], e.Offset, e.Records)
		}
	}
	// The work outlasts the patience, which counts only time without progress.
	if drained := l.find("audit", history.OK, history.OpDrain); len(drained) != 3 || drained[2].Time < 600*time.Second {
		t.Errorf("drained: %+v", drained)
	}
}

func TestAutoOffsetResetChoosesTheStart(t *testing.T) {
	for policy, want := range map[string]int64{"earliest": 0, "latest": 10, "by_duration:PT4S": 6} {
		l := newLab(t, nil, []int32{1})
		l.produceFor(10*time.Second, workloads.ProducerSpec{Rate: 1})
		l.consume(workloads.ConsumerSpec{Config: config{"auto.offset.reset": policy}})
		l.RunFor(time.Second)
		if seeks := l.find("audit", history.OK, history.OpSeek); len(seeks) != 1 || seeks[0].Offset != want || seeks[0].Reason != history.SeekStart {
			t.Errorf("%s: %+v, want a start at %d", policy, seeks, want)
		}
	}
	l := newLab(t, nil, []int32{1})
	l.consume(workloads.ConsumerSpec{Config: config{"auto.offset.reset": "none"}})(l.writeSentinels())
	l.wantReasons(l.find("audit", history.Fail, history.OpDrain), "no position, and auto.offset.reset=none")
}

func TestAConsumerFindsWhereAnUncleanLeaderDiverged(t *testing.T) {
	l := newLab(t, config{"unclean.leader.election.enable": "true"}, []int32{1, 2})
	stop, drain := l.produce(workloads.ProducerSpec{Rate: 20}), l.consume(workloads.ConsumerSpec{})
	l.RunFor(2 * time.Second)
	l.Machine("broker-2").Kill()
	l.RunFor(15 * time.Second)
	l.Machine("broker-1").Kill()
	l.RunFor(12 * time.Second)
	l.startBroker(2)
	stop()
	drain(l.finish())

	seeks := l.find("audit", history.OK, history.OpSeek)
	if len(seeks) != 2 || seeks[1].Reason != history.SeekTruncation || !seeks[1].Node.Is(2) {
		t.Fatalf("seeks: %+v", seeks)
	}
	logged, polled, cut := l.logged(0), l.polled(0), int(seeks[1].Offset)
	if number(logged[cut]) == number(logged[cut-1])+1 || number(logged[cut-1]) != cut {
		t.Errorf("the logs did not diverge at %d: %v", cut, logged[cut-1:cut+1])
	}
	if tail := logged[cut:]; !slices.Equal(polled[len(polled)-len(tail):], tail) {
		t.Error("the consumer did not read the new leader's records")
	}
	// The new leader never saw the producer's latest sequences, so the producer needed a new epoch.
	l.wantAllAcked()
}

func TestACorruptBatchStopsReadersThatCheck(t *testing.T) {
	l := newLab(t, nil, []int32{1})
	l.produceFor(time.Second, workloads.ProducerSpec{Rate: 5})
	ends := l.writeSentinels()
	// A batch of one record takes 170 bytes, and ends in its value.
	if err := l.Machine("broker-1").FlipByte("/data/orders-0/00000000000000000000.log", 2*170+150); err != nil {
		t.Fatal(err)
	}
	l.finalRead(ends)
	l.wantReasons(l.find("lab", history.Fail, history.OpDrain), "corrupt batch at offset 2 on broker 1")
	if reads := l.find("lab", history.FinalRead, ""); len(reads) > 0 {
		t.Error("a final read that is incomplete was recorded")
	}

	l.consume(workloads.ConsumerSpec{Config: config{"check.crcs": "false"}})(ends)
	if read, sent := l.polled(0)[2], l.sends(history.Invoke)[2].Records[0]; read.ID != sent.ID || read.Sum == sent.Sum {
		t.Errorf("sent %+v and read %+v, want the same record with other bytes", sent, read)
	}
}

func TestAPartitionWithoutALeaderGetsNoSentinel(t *testing.T) {
	l := newLab(t, nil, []int32{1}, []int32{2})
	l.Machine("broker-1").Kill()
	ends := l.finish()
	if ends[0].Offset != -1 || ends[1].Offset != 0 || len(l.logged(1)) != 1 {
		t.Fatalf("ends: %+v", ends)
	}
	l.wantReasons(l.find("lab", history.Fail, history.OpDrain), "no progress for 3m0s: delivery.timeout.ms passed")
}

func TestTheProberKeepsOneReadInFlightAndFollowsTheLeader(t *testing.T) {
	l := threePartitions(t)
	var prober *workloads.Prober
	l.await("prober", func(env workloads.Env, done func()) {
		prober = workloads.StartProber(env, l.topics, nil)
		done()
	})
	stop := l.produce(workloads.ProducerSpec{Rate: 10, Destinations: toPartition(0)})
	l.RunFor(time.Second)
	l.Machine("broker-1").Pause()
	l.RunFor(40 * time.Second)
	stop()
	l.RunFor(1100 * time.Millisecond) // ends between two reads
	l.await("prober", func(_ workloads.Env, done func()) {
		prober.Stop()
		done()
	})

	var last history.Entry
	for _, e := range l.entries {
		if e.Op == history.OpLatest && e.Partition == 0 {
			if (e.Type == history.Invoke) == (last.Type == history.Invoke) {
				t.Fatalf("%+v follows %+v", e, last)
			}
			last = e
		}
	}
	if last.Type != history.OK || last.Node.MayBe(1) || last.Offset != int64(len(l.sends(history.OK))) {
		t.Fatalf("the last read is %+v, after %d acknowledgements", last, len(l.sends(history.OK)))
	}
}

func TestCreatingTopicsSaysWhatStoodInTheWay(t *testing.T) {
	l := newLab(t, nil, []int32{1})
	for want, topic := range map[string]admin.Topic{
		"TOPIC_ALREADY_EXISTS":       {Name: "orders"},
		"INVALID_REPLICATION_FACTOR": {Name: "wide", Replication: 4},
	} {
		if err := l.create(topic); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPatienceFollowsTheLongestTimeout(t *testing.T) {
	slow := []history.Client{{Role: history.RoleConsumer, Config: config{"request.timeout.ms": "240000"}}}
	got := []time.Duration{
		workloads.Patience(nil, nil), workloads.Patience(nil, slow),
		workloads.Patience(config{"broker.session.timeout.ms": "600000"}, slow),
	}
	if !slices.Equal(got, []time.Duration{3 * time.Minute, 5 * time.Minute, 11 * time.Minute}) {
		t.Fatalf("got %v", got)
	}
}
