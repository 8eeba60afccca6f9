package workloads_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
)

func threePartitions(t *testing.T) *lab {
	return newLab(t, nil, []int32{1, 2, 3}, []int32{2, 3, 1}, []int32{3, 1, 2})
}

func (l *lab) produceFor(d time.Duration, spec workloads.ProducerSpec) {
	stop := l.produce(spec)
	l.RunFor(d)
	stop()
}

// partitions lists where each acknowledged record went, in the order of sending.
func (l *lab) partitions() (partitions []int32) {
	acks := l.sends(history.OK)
	slices.SortFunc(acks, func(a, b history.Entry) int { return int(a.ID - b.ID) })
	for _, e := range acks {
		partitions = append(partitions, e.Partition)
	}
	return partitions
}

func TestEveryCodecCarriesRecordsUnchanged(t *testing.T) {
	for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		t.Run(codec, func(t *testing.T) {
			l := threePartitions(t)
			l.produceFor(time.Second, workloads.ProducerSpec{Keys: 10, Config: config{"compression.type": codec, "linger.ms": "200"}})
			l.finish()
			l.wantAllAcked()
			l.wantExactlyOnce()
		})
	}
}

func TestKeysKeepToTheirPartitions(t *testing.T) {
	l := threePartitions(t)
	l.produceFor(2*time.Second, workloads.ProducerSpec{Keys: 20})
	l.finish()
	homes := map[string]int32{}
	for partition := range int32(3) {
		for _, r := range l.logged(partition) {
			if home, seen := homes[r.Key]; seen && home != partition {
				t.Fatalf("key %s is in partitions %d and %d", r.Key, home, partition)
			}
			homes[r.Key] = partition
		}
		if len(l.logged(partition)) == 1 {
			t.Fatalf("partition %d got no key", partition)
		}
	}
}

func TestRecordsWithoutKeysStickForABatchSize(t *testing.T) {
	l := threePartitions(t)
	// A record takes 109 bytes, so ten fill 1,090.
	l.produceFor(3*time.Second, workloads.ProducerSpec{Config: config{"batch.size": "1090", "linger.ms": "0"}})
	partitions := l.partitions()
	for i := 40; i < len(partitions)-1; i++ {
		if partitions[i] != partitions[i-1] && !slices.Equal(partitions[i-10:i], slices.Repeat(partitions[i-1:i], 10)) {
			t.Fatalf("moved on after fewer than ten records: %v", partitions[i-10:i+1])
		}
	}
	if runs := len(slices.Compact(partitions)); runs < 5 {
		t.Fatalf("300 records came in only %d runs", runs)
	}
}

func TestRoundRobinAndExplicitPartitions(t *testing.T) {
	l := threePartitions(t)
	l.produceFor(time.Second, workloads.ProducerSpec{Rate: 6, Keys: 1, Config: config{
		"partitioner.class": "org.apache.kafka.clients.producer.RoundRobinPartitioner",
	}})
	if got := l.partitions(); !slices.Equal(got, []int32{0, 1, 2, 0, 1, 2}) {
		t.Errorf("round robin chose %v", got)
	}
	l = threePartitions(t)
	l.produceFor(time.Second, workloads.ProducerSpec{Rate: 3, Keys: 100, Destinations: toPartition(2)})
	if got := l.partitions(); !slices.Equal(got, []int32{2, 2, 2}) {
		t.Errorf("partition 2 was named, and records went to %v", got)
	}
}

func TestLingerAndBatchSizeShapeBatches(t *testing.T) {
	for _, c := range []struct {
		config  config
		records int
	}{
		{config{"linger.ms": "5"}, 1},
		{config{"linger.ms": "95"}, 10},
		{config{"linger.ms": "95", "batch.size": "520"}, 4},
	} {
		l := newLab(t, nil, []int32{1})
		l.produceFor(2*time.Second, workloads.ProducerSpec{Config: c.config})
		acks := l.sends(history.OK)
		middle := acks[100].Batch
		if got := len(slices.DeleteFunc(acks, func(e history.Entry) bool { return e.Batch != middle })); got != c.records {
			t.Errorf("%v: a batch has %d records, want %d", c.config, got, c.records)
		}
	}
}

func TestALostAnswerDuplicatesOnlyWithoutIdempotence(t *testing.T) {
	run := func(c config) *lab {
		l := newLab(t, nil, []int32{1, 2, 3})
		stop := l.produce(workloads.ProducerSpec{Config: c})
		l.RunFor(time.Second)
		l.dropProduceAnswers(1)
		l.RunFor(time.Second)
		stop()
		l.finish()
		return l
	}
	l := run(nil)
	l.wantAllAcked()
	l.wantExactlyOnce()
	if !slices.ContainsFunc(l.sends(history.OK), func(e history.Entry) bool { return e.Attempts == 2 }) {
		t.Error("no record took two attempts")
	}

	// acks=1 switches idempotence off without a word.
	for _, c := range []config{{"enable.idempotence": "false"}, {"acks": "1"}} {
		l = run(c)
		if logged, sent := len(l.logged(0))-1, len(l.sends(history.Invoke)); logged != sent+1 {
			t.Errorf("%v: %d records were sent and %d logged, want one duplicate", c, sent, logged)
		}
	}

	l = run(config{"retries": "0"})
	l.wantReasons(l.sends(history.Unknown), "NETWORK_EXCEPTION")
}

func TestAcksZeroLearnsNoOffsets(t *testing.T) {
	l := newLab(t, nil, []int32{1})
	l.produceFor(time.Second, workloads.ProducerSpec{Config: config{"acks": "0"}})
	l.finish()
	l.wantAllAcked()
	if first, logged := l.sends(history.OK)[0], l.logged(0); first.Offset != -1 || len(logged) != 101 {
		t.Fatalf("the first offset is %d, and the log has %d records", first.Offset, len(logged))
	}
}

func TestFailoverLosesAndRepeatsNothing(t *testing.T) {
	faults := map[string]func(*lab){
		"kill":       func(l *lab) { l.Machine("broker-1").Kill() },
		"power loss": func(l *lab) { l.Machine("broker-1").PowerLoss() },
		"cut":        func(l *lab) { l.cut("broker-1", "broker-2", "broker-3", "controller") },
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, config{"min.insync.replicas": "2"}, []int32{1, 2, 3})
			stop, drain := l.produce(workloads.ProducerSpec{Rate: 50}), l.consume(workloads.ConsumerSpec{})
			l.RunFor(time.Second)
			fault(l)
			l.RunFor(20 * time.Second)
			if name == "cut" {
				// Nothing tells the clients of the new leader until the old one is gone.
				l.Machine("broker-1").Kill()
			}
			stop()
			drain(l.finish())
			l.wantAllAcked()
			l.wantExactlyOnce()
			if last := l.sends(history.OK)[1000]; last.Node.MayBe(1) || last.Epoch == 0 {
				t.Errorf("a late record was acknowledged by %s in epoch %d", last.Node, last.Epoch)
			}
			if !slices.Equal(l.polled(0), l.logged(0)) {
				t.Error("the consumer did not read the log")
			}
		})
	}
}

func TestExpiryTellsFailedFromUnknownAndTheProducerGoesOn(t *testing.T) {
	l := newLab(t, nil, []int32{1})
	stop := l.produce(workloads.ProducerSpec{Config: config{
		"request.timeout.ms": "1000", "delivery.timeout.ms": "2000", "metadata.recovery.strategy": "none",
	}})
	l.RunFor(time.Second)
	heal := l.cut("shop", "broker-1")
	l.RunFor(6 * time.Second)
	heal()
	l.RunFor(10 * time.Second)
	stop()
	l.finish()

	l.wantReasons(l.sends(history.Unknown), "delivery.timeout.ms passed after REQUEST_TIMED_OUT")
	l.wantReasons(l.sends(history.Fail), "delivery.timeout.ms passed")
	logged := map[int]int{}
	for _, r := range l.logged(0) {
		logged[number(r)]++
	}
	for _, e := range l.sends(history.Fail) {
		if e.Attempts != 0 || logged[int(e.ID)] != 0 {
			t.Fatalf("a failed send reached a socket: %+v", e)
		}
	}
	acks := l.sends(history.OK)
	for _, e := range acks {
		if logged[int(e.ID)] != 1 {
			t.Fatalf("record %d is in the log %d times", e.ID, logged[int(e.ID)])
		}
	}
	if last := acks[len(acks)-1]; int(last.ID) != len(l.sends(history.Invoke)) {
		t.Fatalf("the last record to be acknowledged is %d", last.ID)
	}
}

func TestTooFewReplicasIsADefiniteFailure(t *testing.T) {
	l := newLab(t, config{"min.insync.replicas": "2"}, []int32{1, 2})
	l.Machine("broker-2").Kill()
	l.RunFor(15 * time.Second)
	l.produceFor(time.Second, workloads.ProducerSpec{Rate: 2, Config: config{"retries": "2"}})
	failed := l.sends(history.Fail)
	l.wantReasons(failed, "NOT_ENOUGH_REPLICAS")
	if len(failed) != 2 || failed[0].Attempts != 3 {
		t.Fatalf("got %+v, want two failures after three attempts", failed)
	}
}

func TestAFullBufferBlocksAndThenRefuses(t *testing.T) {
	l := newLab(t, nil, []int32{1})
	l.produce(workloads.ProducerSpec{Config: config{"buffer.memory": "32768", "max.block.ms": "1000"}})
	l.RunFor(time.Second)
	l.Machine("broker-1").Pause()
	l.RunFor(3500 * time.Millisecond)
	l.wantReasons(l.sends(history.Fail), "buffer.memory")
	if failed, sent := len(l.sends(history.Fail)), len(l.sends(history.Invoke)); failed != 3 || sent > 110 {
		t.Fatalf("%d sends failed of %d, want one a second while the rest wait", failed, sent)
	}
}

func TestLargeBatchesAreSplitAndLargeRecordsFail(t *testing.T) {
	l := newLab(t, config{"max.message.bytes": "500"}, []int32{1})
	l.produceFor(2*time.Second, workloads.ProducerSpec{Config: config{"linger.ms": "300"}})
	l.finish()
	l.wantAllAcked()
	l.wantExactlyOnce()

	for size, reason := range map[int]string{600: "MESSAGE_TOO_LARGE", 2 << 20: "max.request.size"} {
		l = newLab(t, config{"max.message.bytes": "500"}, []int32{1})
		l.produceFor(time.Second, workloads.ProducerSpec{Rate: 2, Size: size})
		l.wantReasons(l.sends(history.Fail), reason)
	}
}

func TestAMissingPartitionFailsAfterMaxBlock(t *testing.T) {
	l := newLab(t, nil, []int32{1})
	l.produceFor(time.Second, workloads.ProducerSpec{Destinations: toPartition(7)})
	l.wantReasons(l.sends(history.Fail), "no metadata")
}

func TestSettingsThatConflictAreRefused(t *testing.T) {
	for want, err := range map[string]error{
		"needs acks=all":        workloads.CheckProducerConfig(config{"enable.idempotence": "true", "acks": "1"}),
		"needs retries":         workloads.CheckProducerConfig(config{"enable.idempotence": "true", "retries": "0"}),
		"above 5":               workloads.CheckProducerConfig(config{"max.in.flight.requests.per.connection": "6"}),
		"which is 30005":        workloads.CheckProducerConfig(config{"delivery.timeout.ms": "1000"}),
		"RoundRobinPartitioner": workloads.CheckProducerConfig(config{"partitioner.class": "sticky"}),
		"transactions need":     workloads.CheckProducerConfig(config{"transactional.id": "t", "acks": "1"}),
		`"linger.ms"`:           workloads.CheckProducerConfig(config{"lingr.ms": "1"}),
		"cluster.secure":        workloads.CheckConsumerConfig(config{"security.protocol": "SSL"}),
		"name the group":        workloads.CheckConsumerConfig(config{"group.id": "g"}),
		"ISO 8601":              workloads.CheckConsumerConfig(config{"auto.offset.reset": "by_duration:5s"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := workloads.CheckProducerConfig(config{"acks": "1", "max.in.flight.requests.per.connection": "6"}); err != nil {
		t.Errorf("with idempotence off by implication: %v", err)
	}
}
