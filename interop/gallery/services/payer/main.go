// Payer writes each order's invoice in a transaction, with franz-go. Its bug: it sends the invoices again when their
// acknowledgement is late.
package main

import (
	"context"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	ctx, mended := context.Background(), slices.Contains(os.Args, "--mended")
	session, err := kgo.NewGroupTransactSession(
		kgo.SeedBrokers(strings.Split(os.Args[1], ",")...), kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("payer"),
		kgo.TransactionalID("payer-"+os.Getenv("BROKERLAB_INSTANCE")), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.HeartbeatInterval(300*time.Millisecond), kgo.FetchMaxWait(200*time.Millisecond), kgo.MetadataMinAge(200*time.Millisecond))
	must(err)
	send := func(orders []*kgo.Record) <-chan error {
		var invoices []*kgo.Record
		for _, order := range orders {
			invoices = append(invoices, &kgo.Record{Topic: "invoices", Key: order.Key, Value: order.Value})
		}
		sent := make(chan error, 1)
		go func() { sent <- session.ProduceSync(ctx, invoices...).FirstErr() }()
		return sent
	}
	for first := true; ; first = false {
		orders := session.PollFetches(ctx).Records()
		must(session.Begin())
		var late <-chan time.Time
		if !mended && !first { // The first transaction also has to connect.
			late = time.After(time.Second)
		}
		select {
		case err = <-send(orders):
		case <-late:
			err = <-send(orders)
		}
		_, err = session.End(ctx, err == nil)
		must(err)
		time.Sleep(100 * time.Millisecond)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
