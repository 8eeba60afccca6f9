package observe_test

import (
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe/observetest"
)

// BenchmarkPoll times a poll of 3,000 partitions with three replicas each, the brokers' work included.
func BenchmarkPoll(b *testing.B) {
	r := observetest.New(b, 3)
	r.Create("wide", slices.Repeat([][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}, 1000))
	r.Observer.Close()
	poll := observe.PollerFor(b, observe.Options{Bootstrap: r.Cluster.Addrs(), Dial: r.Cluster.Dial})
	poll()
	b.ReportAllocs()
	for b.Loop() {
		if s := poll(); !observetest.Fresh(s) {
			b.Fatalf("the poll met %+v", s.Problems)
		}
	}
}
