// Franz is a correct producer, consumer or pipeline on franz-go, as its first argument says. It leaves the client's
// timeouts as they are, and exits after an error that the client gives up on.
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

	"github.com/twmb/franz-go/pkg/kgo"
)

var (
	brokers = kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")...)
	orders  = kgo.ConsumeTopics("orders")
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	map[string]func(context.Context){"producer": produce, "consumer": consume, "pipeline": transact}[os.Args[1]](ctx)
}

func produce(ctx context.Context) {
	client, err := kgo.NewClient(brokers)
	must(err)
	for ctx.Err() == nil {
		value := fmt.Append(nil, os.Getenv("BROKERLAB_INSTANCE"), "-", time.Now().UnixNano())
		client.Produce(context.Background(), &kgo.Record{Topic: "invoices", Key: value, Value: value}, func(_ *kgo.Record, err error) { must(err) })
		time.Sleep(50 * time.Millisecond)
	}
	must(client.Flush(context.Background()))
}

func consume(ctx context.Context) {
	client, err := kgo.NewClient(brokers, orders, kgo.ConsumerGroup("hunt"), kgo.AutoCommitInterval(time.Second))
	must(err)
	defer client.Close()
	for ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(order *kgo.Record) { fmt.Printf("%s\n", order.Value) })
	}
}

func transact(ctx context.Context) {
	session, err := kgo.NewGroupTransactSession(brokers, orders, kgo.ConsumerGroup("hunt"),
		kgo.TransactionalID("hunt-"+os.Getenv("BROKERLAB_INSTANCE")), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	must(err)
	defer session.Close()
	for ctx.Err() == nil {
		var invoices []*kgo.Record
		for _, order := range session.PollFetches(ctx).Records() {
			invoices = append(invoices, &kgo.Record{Topic: "invoices", Key: order.Key, Value: order.Value})
		}
		must(session.Begin())
		failure := session.ProduceSync(context.Background(), invoices...).FirstErr()
		_, err := session.End(context.Background(), failure == nil)
		must(err)
		time.Sleep(100 * time.Millisecond)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
