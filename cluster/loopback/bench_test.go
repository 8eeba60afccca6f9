package loopback

import (
	"testing"

	"github.com/brokerlab/brokerlab/workloads/admin"
)

// layouts holds how many separate controllers three brokers have.
var layouts = map[string]int{"separate controller": 1, "voting brokers": 0}

func BenchmarkStart(b *testing.B) {
	for name, controllers := range layouts {
		b.Run(name, func(b *testing.B) {
			options := quickOptions(nil)
			options.Spec.Controllers = controllers
			for b.Loop() {
				c, err := Start(b.Context(), options)
				if err != nil {
					b.Fatal(err)
				}
				b.StopTimer()
				c.Close()
				b.StartTimer()
			}
		})
	}
}

// BenchmarkFailover is the time from killing a leader until the next one has acknowledged a record.
func BenchmarkFailover(b *testing.B) {
	for name, controllers := range layouts {
		b.Run(name, func(b *testing.B) {
			options := quickOptions(nil)
			options.Spec.Controllers = controllers
			r := newRig(b, options)
			r.must(r.CreateTopic(r.ctx, admin.Topic{Name: orders, Partitions: 1, Replication: 3}))
			client := r.client()
			for b.Loop() {
				killed := r.inject("kill", "leader(orders/0)")
				r.produce(client, 0, 1)
				b.StopTimer()
				r.must(r.Undo(killed.ID))
				r.must(r.WaitForFullISR(r.ctx, orders))
				b.StartTimer()
			}
		})
	}
}
