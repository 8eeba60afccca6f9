// Notifier writes each order's invoice, with kafka-go. Its bug: an error ends its loop, and the process stays up.
package main

import (
	"context"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

func main() {
	brokers := strings.Split(os.Args[1], ",")
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: brokers, Topic: "orders", GroupID: "notifier", MaxWait: 200 * time.Millisecond,
		SessionTimeout: 6 * time.Second, HeartbeatInterval: 300 * time.Millisecond, JoinGroupBackoff: 500 * time.Millisecond, CommitInterval: 200 * time.Millisecond,
	})
	writer := &kafka.Writer{Addr: kafka.TCP(brokers...), Topic: "invoices", RequiredAcks: kafka.RequireAll, BatchSize: 1, WriteTimeout: 5 * time.Second}
	log.Print(notify(context.Background(), reader, writer))
	if slices.Contains(os.Args, "--mended") {
		os.Exit(1)
	}
	for { // as a main function does that serves HTTP beside the loop
		time.Sleep(time.Hour)
	}
}

func notify(ctx context.Context, reader *kafka.Reader, writer *kafka.Writer) error {
	for {
		order, err := reader.FetchMessage(ctx)
		if err == nil {
			err = writer.WriteMessages(ctx, kafka.Message{Key: order.Key, Value: order.Value})
		}
		if err == nil {
			err = reader.CommitMessages(ctx, order)
		}
		if err != nil {
			return err
		}
	}
}
