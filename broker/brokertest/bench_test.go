package brokertest_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

// BenchmarkReady times the start of three brokers and a controller, until all serve. Close is reported apart.
func BenchmarkReady(b *testing.B) { benchmarkStart(b) }

// BenchmarkReadyWithATopic includes a topic of three partitions, each with three replicas.
func BenchmarkReadyWithATopic(b *testing.B) {
	benchmarkStart(b, brokertest.WithTopics(brokertest.Topic{Name: orders, Partitions: 3}))
}

func benchmarkStart(b *testing.B, options ...brokertest.Option) {
	var closing, slowest time.Duration
	for b.Loop() {
		began := time.Now()
		c, err := brokertest.Start(options...)
		check(b, err)
		b.StopTimer()
		ready := time.Now()
		c.Close()
		closing, slowest = closing+time.Since(ready), max(slowest, ready.Sub(began))
		b.StartTimer()
	}
	b.ReportMetric(closing.Seconds()*1000/float64(b.N), "close-ms/op")
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
}

// BenchmarkFailover times the kill of a leader, until its successor acknowledges a record under acks=all.
func BenchmarkFailover(b *testing.B) {
	c := brokertest.New(b, brokertest.WithTopics(brokertest.Topic{Name: orders}))
	client := newClient(b, c)
	produce(b, client, "first")
	var slowest time.Duration
	for b.Loop() {
		began := time.Now()
		crash := c.Kill(ordersLeader)
		produce(b, client, "next")
		b.StopTimer()
		slowest = max(slowest, time.Since(began))
		crash.Undo()
		c.WaitForFullISR()
		b.StartTimer()
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
}
