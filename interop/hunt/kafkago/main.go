// Kafkago is a correct producer or consumer on kafka-go, as its first argument says. It leaves the client's timeouts
// as they are, and exits after an error that the client gives up on.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"
)

var brokers = strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	map[string]func(context.Context){"producer": produce, "consumer": consume}[os.Args[1]](ctx)
}

func produce(ctx context.Context) {
	writer := &kafka.Writer{
		Addr: kafka.TCP(brokers...), Topic: "invoices", RequiredAcks: kafka.RequireAll, BatchTimeout: 10 * time.Millisecond,
		Async: true, Completion: func(_ []kafka.Message, err error) { must(err) },
	}
	for ctx.Err() == nil {
		must(writer.WriteMessages(context.Background(), kafka.Message{Value: fmt.Append(nil, os.Getenv("BROKERLAB_INSTANCE"), "-", time.Now().UnixNano())}))
		time.Sleep(50 * time.Millisecond)
	}
	must(writer.Close())
}

func consume(ctx context.Context) {
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: brokers, Topic: "orders", GroupID: "hunt", CommitInterval: time.Second})
	for {
		order, err := reader.FetchMessage(ctx)
		if ctx.Err() != nil {
			must(reader.Close())
			return
		}
		must(err)
		fmt.Printf("%s\n", order.Value)
		must(reader.CommitMessages(context.Background(), order))
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
