// Oldsarama is a correct pipeline on a release of sarama that had a bug: https://github.com/IBM/sarama/issues/2150.
// go.mod names the last release with it, and fixed.mod the first without.
package main

import (
	"context"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/Shopify/sarama"
)

type copier struct{ sarama.SyncProducer }

func (copier) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (copier) Cleanup(sarama.ConsumerGroupSession) error { return nil }

// ConsumeClaim sends the orders that have arrived each from a goroutine of its own, as the handlers of a web server would.
func (c copier) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for order := range claim.Messages() {
		var sends sync.WaitGroup
		for {
			invoice := &sarama.ProducerMessage{Topic: "invoices", Key: sarama.ByteEncoder(order.Key), Value: sarama.ByteEncoder(order.Value)}
			sends.Go(func() {
				_, _, err := c.SendMessage(invoice)
				must(err)
			})
			if len(claim.Messages()) == 0 {
				break
			}
			order = <-claim.Messages()
		}
		sends.Wait()
		session.MarkMessage(order, "")
	}
	return nil
}

func main() {
	brokers, config := strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ","), sarama.NewConfig()
	config.Version, config.Consumer.Offsets.Initial = sarama.V2_8_0_0, sarama.OffsetOldest
	config.Consumer.Offsets.Retention = 24 * time.Hour // Without one it sends an OffsetCommit that Kafka 4 has dropped.
	config.Producer.RequiredAcks, config.Producer.Return.Successes, config.Producer.Retry.Max = sarama.WaitForAll, true, 50
	producer, err := sarama.NewSyncProducer(brokers, config)
	must(err)
	group, err := sarama.NewConsumerGroup(brokers, "hunt", config)
	must(err)
	for {
		must(group.Consume(context.Background(), []string{"orders"}, copier{producer}))
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
