package consumer_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// serveOldBroker is a broker without topic ids or fetch sessions. Its one log holds one batch, of offsets 10 to 12,
// which it serves with the first half of another behind it.
func serveOldBroker(t *testing.T, h host.Host) {
	var builder batch.Builder
	for range 3 {
		builder.Append(0, nil, []byte("x"), nil)
	}
	stored := builder.Build(batch.NoProducer)
	stored.Place(10, 0)
	_, err := wire.Serve(h, ":9092", wire.Service{Routes: []wire.Route{
		wire.Handle(4, 8, func(call *wire.Call, req *kmsg.MetadataRequest) {
			call.Reply(&kmsg.MetadataResponse{
				Version: req.Version, Brokers: []kmsg.MetadataResponseBroker{{NodeID: 1, Host: "broker", Port: 9092}},
				Topics: []kmsg.MetadataResponseTopic{{Topic: new("orders"), Partitions: []kmsg.MetadataResponseTopicPartition{{Leader: 1}}}},
			})
		}),
		wire.Handle(1, 2, func(call *wire.Call, req *kmsg.ListOffsetsRequest) {
			call.Reply(&kmsg.ListOffsetsResponse{Version: req.Version, Topics: []kmsg.ListOffsetsResponseTopic{
				{Topic: "orders", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Offset: 10}}},
			}})
		}),
		wire.Handle(4, 6, func(call *wire.Call, req *kmsg.FetchRequest) {
			answer := kmsg.FetchResponseTopicPartition{RecordBatches: slices.Concat(stored, stored[:len(stored)/2])}
			switch offset := req.Topics[0].Partitions[0].FetchOffset; {
			case offset == 13:
				return // a long poll that outlasts the test
			case offset < 10 || offset > 13:
				answer = kmsg.FetchResponseTopicPartition{ErrorCode: kerr.OffsetOutOfRange.Code}
			}
			call.Reply(&kmsg.FetchResponse{Version: req.Version, Topics: []kmsg.FetchResponseTopic{
				{Topic: "orders", Partitions: []kmsg.FetchResponseTopicPartition{answer}},
			}})
		}),
	}})
	if err != nil {
		t.Error(err)
	}
}

func TestSeeking(t *testing.T) {
	for _, c := range []struct {
		reset  string
		offset int64
		want   []string
	}{
		{"earliest", 11, []string{"read 11", "read 12"}},
		{"earliest", 3, []string{"out-of-range: moved to 10", "read 10", "read 11", "read 12"}},
		{"none", 20, []string{"offset 20 is out of range, and auto.offset.reset=none"}},
	} {
		config, err := consumer.ParseConfig(map[string]string{"auto.offset.reset": c.reset})
		if err != nil {
			t.Fatal(err)
		}
		config.Bootstrap = []string{"broker:9092"}
		var seen []string
		w := sim.NewWorld(sim.Options{Seed: 1})
		w.Machine("broker").Start(host.Process{Boot: func(h host.Host) { serveOldBroker(t, h) }})
		w.Machine("client").Start(host.Process{Boot: func(h host.Host) {
			reader := consumer.New(h, config, consumer.Hooks{
				Moved:  func(m consumer.Move) { seen = append(seen, fmt.Sprintf("%s: moved to %d", m.Reason, m.Offset)) },
				Failed: func(_ event.TopicPartition, err error) { seen = append(seen, err.Error()) },
			})
			orders := event.TopicPartition{Topic: "orders"}
			reader.Assign(orders)
			reader.SeekTo(orders, c.offset)
			var polled func([]consumer.Fetched)
			polled = func(fetched []consumer.Fetched) {
				for _, f := range fetched {
					for _, r := range f.Records {
						seen = append(seen, fmt.Sprint("read ", r.Offset))
					}
				}
				reader.Poll(polled)
			}
			reader.Poll(polled)
		}})
		w.RunFor(10 * time.Second)
		w.Close()
		if !slices.Equal(seen, c.want) {
			t.Errorf("from %d under %s: %q, want %q", c.offset, c.reset, seen, c.want)
		}
	}
}
