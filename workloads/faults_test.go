package workloads_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
)

// With short timeouts, batches expire in every state, so sequences get gaps and epochs are bumped.
func TestRandomFaultsLeaveEverySendWithAnHonestResult(t *testing.T) {
	// In 189 and 200, a follower is refused by a leader that has yet to learn of its election.
	for _, seed := range []uint64{0, 1, 2, 3, 4, 5, 6, 7, 189, 200} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			l := newLab(t, config{"min.insync.replicas": "2"}, []int32{1, 2, 3}, []int32{2, 3, 1})
			stop := l.produce(workloads.ProducerSpec{Rate: 30, Keys: 10, Config: config{
				"request.timeout.ms": "1000", "delivery.timeout.ms": fmt.Sprint(1500 + random.IntN(8000)), "max.block.ms": "500",
				"max.in.flight.requests.per.connection": fmt.Sprint(1 + random.IntN(5)), "batch.size": "400",
			}})
			drain := l.consume(workloads.ConsumerSpec{Processing: time.Millisecond})
			for range 4 {
				undo := l.injectAny(random)
				l.RunFor(time.Duration(random.IntN(14000)) * time.Millisecond)
				undo()
				l.RunFor(time.Duration(random.IntN(3000)) * time.Millisecond)
			}
			l.RunFor(45 * time.Second)
			stop()
			drain(l.finish())
			l.wantHonestResults()
		})
	}
}

func (l *lab) injectAny(random *rand.Rand) (undo func()) {
	id := 1 + random.IntN(3)
	name := fmt.Sprint("broker-", id)
	switch random.IntN(5) {
	case 0:
		l.Machine(name).Kill()
		return func() { l.startBroker(id) }
	case 1:
		l.Machine(name).Pause()
		return l.Machine(name).Resume
	case 2:
		return l.cut(name, "shop", "audit")
	case 3:
		return l.Network().Cut(name, "shop")
	}
	l.dropProduceAnswers(3)
	return func() {}
}

func (l *lab) wantHonestResults() {
	l.t.Helper()
	places := map[int][]int64{}
	for partition := range l.topics[0].Partitions {
		for _, r := range l.logged(partition) {
			places[number(r)] = append(places[number(r)], r.Offset)
		}
		if !slices.Equal(l.polled(partition), l.logged(partition)) {
			l.t.Errorf("the consumer did not read the log of partition %d", partition)
		}
	}
	acked, failed, sent := l.sends(history.OK), l.sends(history.Fail), len(l.sends(history.Invoke))
	if results := len(acked) + len(failed) + len(l.sends(history.Unknown)); results != sent {
		l.t.Errorf("%d sends have %d results", sent, results)
	}
	for _, e := range acked {
		if !slices.Equal(places[int(e.ID)], []int64{e.Offset}) {
			l.t.Fatalf("%+v stands at %v", e, places[int(e.ID)])
		}
	}
	for _, e := range failed {
		if places[int(e.ID)] != nil {
			l.t.Fatalf("%+v stands at %v", e, places[int(e.ID)])
		}
	}
	if places[sent] == nil {
		l.t.Error("the producer did not recover")
	}
}
