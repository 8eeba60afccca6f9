// Forwarder writes each order's invoice, with sarama. Its bug: it marks an order as soon as the invoice is queued.
package main

import (
	"context"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

type handler struct {
	producer sarama.AsyncProducer
	mended   bool
}

func (handler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for order := range claim.Messages() {
		acknowledged := make(chan struct{})
		h.producer.Input() <- &sarama.ProducerMessage{Topic: "invoices", Value: sarama.ByteEncoder(order.Value), Metadata: acknowledged}
		if h.mended {
			<-acknowledged
		}
		session.MarkMessage(order, "")
	}
	return nil
}

func main() {
	brokers, config := strings.Split(os.Args[1], ","), sarama.NewConfig()
	config.Producer.RequiredAcks, config.Producer.Return.Successes, config.Producer.Retry.Max = sarama.WaitForAll, true, 100
	config.Consumer.Offsets.Initial, config.Consumer.Group.Heartbeat.Interval = sarama.OffsetOldest, 300*time.Millisecond
	producer, err := sarama.NewAsyncProducer(brokers, config)
	must(err)
	go func() {
		for invoice := range producer.Successes() {
			close(invoice.Metadata.(chan struct{}))
		}
	}()
	go func() { log.Fatal(<-producer.Errors()) }()
	group, err := sarama.NewConsumerGroup(brokers, "forwarder", config)
	must(err)
	for {
		must(group.Consume(context.Background(), []string{"orders"}, handler{producer, slices.Contains(os.Args, "--mended")}))
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
