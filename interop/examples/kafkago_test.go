package examples

import (
	"context"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

// The writer and the reader both find the new leader by themselves, and the reader carries on where it was.
func TestKafkaGoFollowsTheLeader(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cluster := brokertest.New(t, brokertest.WithTopics(brokertest.Topic{Name: "parcels"}))

	// The default transport is shared by the whole process, and learns of a new leader up to 6 s late.
	transport := &kafka.Transport{MetadataTTL: 100 * time.Millisecond}
	defer transport.CloseIdleConnections()
	writer := &kafka.Writer{
		Addr: kafka.TCP(cluster.Addrs()...), Topic: "parcels", Transport: transport,
		RequiredAcks: kafka.RequireAll, BatchSize: 1, MaxAttempts: 50,
	}
	defer writer.Close()
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: cluster.Addrs(), Topic: "parcels", MaxWait: time.Second})
	defer reader.Close()

	// ship writes a parcel, which must be the next that the reader reads.
	ship := func(parcel string) {
		t.Helper()
		if err := writer.WriteMessages(ctx, kafka.Message{Value: []byte(parcel)}); err != nil {
			t.Fatal(err)
		}
		message, err := reader.ReadMessage(ctx)
		if err != nil {
			t.Fatal(err)
		}
		if string(message.Value) != parcel {
			t.Fatalf("read %s, want %s", message.Value, parcel)
		}
	}

	ship("before the crash")
	crash := cluster.Kill(brokertest.Leader("parcels", 0))
	ship("during the outage")

	// The broker returns on its own port, catches up, and takes the partition back.
	crash.Undo()
	cluster.WaitForFullISR("parcels")
	cluster.MoveLeader("parcels", 0, crash.Brokers()[0])
	ship("after the repair")
}
