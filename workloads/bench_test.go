package workloads_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/workloads"
)

// BenchmarkSimulatedMinute is a producer and a consumer on six partitions, with the brokers' share of the work.
func BenchmarkSimulatedMinute(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		l := newLab(b, nil, []int32{1, 2, 3}, []int32{2, 3, 1}, []int32{3, 1, 2}, []int32{1, 3, 2}, []int32{2, 1, 3}, []int32{3, 2, 1})
		drain := l.consume(workloads.ConsumerSpec{})
		l.produceFor(time.Minute, workloads.ProducerSpec{Keys: 1000})
		drain(l.finish())
	}
}
