package observe_test

import (
	"math"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe/observetest"
)

type totals struct{ recordsIn, recordsCommitted, bytesIn, bytesOut, lag int64 }

// integrate turns rates back into amounts. The first sample's interval is not known, so it must be idle.
func integrate(samples []observe.Sample) (sum totals) {
	for i, s := range samples[1:] {
		amount := func(rate float64) int64 { return int64(math.Round(rate * s.Time.Sub(samples[i].Time).Seconds())) }
		sum = totals{
			sum.recordsIn + amount(s.RecordsIn), sum.recordsCommitted + amount(s.RecordsCommitted),
			sum.bytesIn + amount(*s.BytesIn), sum.bytesOut + amount(*s.BytesOut), s.Lag,
		}
	}
	return sum
}

func TestRatesAddUpToWhatMovedAcrossARestart(t *testing.T) {
	t.Parallel()
	r := observetest.New(t, 2)
	r.Await("a sample", func(*observe.State) bool { return len(r.Observer.Throughput("").Samples) > 0 })
	r.Create("orders", [][]int32{{1, 2}})
	r.Create("idle", [][]int32{{2}})
	r.Produce("orders", 0, 30)
	r.Commit("billing", "orders", 0, 5)
	consumer := r.Client(kgo.ConsumeTopics("orders"))
	for read := 0; read < 30 && r.Ctx.Err() == nil; {
		read += consumer.PollFetches(r.Ctx).NumRecords()
	}
	consumer.Close()
	read := orders(r.Await("the first commit", func(s *observe.State) bool { return observetest.Fresh(s) && s.Group("billing") != nil })).Bytes
	r.Commit("billing", "orders", 0, 25)

	r.Inject("stop", "broker-1")
	r.Cluster.HealAll()
	r.Must(r.Cluster.WaitForFullISR(r.Ctx, ""))
	r.Inject("move-leader", "orders/0")
	r.Produce("orders", 0, 50)
	s := r.Await("the second write", func(s *observe.State) bool { return observetest.Fresh(s) && orders(s).End == 80 })
	r.Await("a later sample", func(*observe.State) bool {
		return slices.ContainsFunc(r.Observer.Throughput("").Samples, func(sample observe.Sample) bool { return sample.Time.After(s.Time) })
	})

	want := totals{recordsIn: 80, recordsCommitted: 20, bytesIn: orders(s).Bytes, bytesOut: read, lag: 55}
	for topic, want := range map[string]totals{"": want, "orders": want, "idle": {}} {
		if got := integrate(r.Observer.Throughput(topic).Samples); got != want {
			t.Errorf("topic %q: the samples add up to %+v, want %+v", topic, got, want)
		}
	}
	if traffic := s.Topic("orders").Traffic; traffic.BytesIn != want.bytesIn || traffic.BytesOut != want.bytesOut {
		t.Errorf("the traffic is %+v, want %+v", traffic, want)
	}
}

func TestATopicOfTheSameNameStartsAfresh(t *testing.T) {
	t.Parallel()
	r := observetest.New(t, 1)
	r.Create("orders", [][]int32{{1}})
	r.Produce("orders", 0, 30)
	old := r.Await("traffic", func(s *observe.State) bool { return s.Topic("orders").Traffic.BytesIn > 0 }).Topic("orders")
	_, err := r.Admin.DeleteTopic(r.Ctx, "orders")
	r.Must(err)
	r.Create("orders", [][]int32{{1}})
	s := r.Await("the new topic", func(s *observe.State) bool {
		return observetest.Fresh(s) && orders(s) != nil && s.Topic("orders").ID != old.ID
	})
	if topic := s.Topic("orders"); topic.Traffic.BytesIn != 0 || orders(s).End != 0 {
		t.Fatalf("the new topic is %+v", topic)
	}
}
