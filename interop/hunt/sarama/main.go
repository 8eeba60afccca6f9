// Sarama is a correct producer, consumer or pipeline on sarama, as its first argument says. It leaves the client's
// timeouts as they are, and exits after an error that the client gives up on.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/IBM/sarama"
)

var brokers = strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	config := sarama.NewConfig()
	config.Version, config.Consumer.Offsets.Initial, config.Consumer.IsolationLevel = sarama.V3_1_0_0, sarama.OffsetOldest, sarama.ReadCommitted
	config.Producer.Idempotent, config.Producer.RequiredAcks, config.Net.MaxOpenRequests, config.Producer.Retry.Max = true, sarama.WaitForAll, 1, 50
	map[string]func(context.Context, *sarama.Config){"producer": produce, "consumer": consume, "pipeline": transact}[os.Args[1]](ctx, config)
}

func produce(ctx context.Context, config *sarama.Config) {
	producer, err := sarama.NewAsyncProducer(brokers, config)
	must(err)
	go func() {
		for failure := range producer.Errors() {
			log.Fatal(failure)
		}
	}()
	for ctx.Err() == nil {
		value := sarama.StringEncoder(fmt.Sprint(os.Getenv("BROKERLAB_INSTANCE"), "-", time.Now().UnixNano()))
		producer.Input() <- &sarama.ProducerMessage{Topic: "invoices", Key: value, Value: value}
		time.Sleep(50 * time.Millisecond)
	}
	must(producer.Close())
}

// handler does the orders that have arrived for one partition.
type handler func(sarama.ConsumerGroupSession, []*sarama.ConsumerMessage)

func (handler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for {
		select {
		case order, open := <-claim.Messages():
			if !open {
				return nil
			}
			orders := []*sarama.ConsumerMessage{order}
			for len(claim.Messages()) > 0 {
				orders = append(orders, <-claim.Messages())
			}
			h(session, orders)
		case <-session.Context().Done():
			return nil
		}
	}
}

func serve(ctx context.Context, config *sarama.Config, h handler) {
	group, err := sarama.NewConsumerGroup(brokers, "hunt", config)
	must(err)
	for ctx.Err() == nil {
		must(group.Consume(ctx, []string{"orders"}, h))
	}
	must(group.Close())
}

func consume(ctx context.Context, config *sarama.Config) {
	serve(ctx, config, func(session sarama.ConsumerGroupSession, orders []*sarama.ConsumerMessage) {
		for _, order := range orders {
			fmt.Printf("%s\n", order.Value)
			session.MarkMessage(order, "")
		}
	})
}

// transact has a transactional id for each partition, as sarama's own example does, so that a new owner fences the last.
// A claim's position was read before that, so it asks again what has been committed.
func transact(ctx context.Context, config *sarama.Config) {
	config.Consumer.Offsets.AutoCommit.Enable, config.Producer.Return.Successes = false, true
	admin, err := sarama.NewClusterAdmin(brokers, config)
	must(err)
	type owner struct {
		sarama.SyncProducer
		session   sarama.ConsumerGroupSession
		committed int64
	}
	var owners sync.Map
	serve(ctx, config, func(session sarama.ConsumerGroupSession, orders []*sarama.ConsumerMessage) {
		last := orders[len(orders)-1]
		known, _ := owners.LoadOrStore(last.Partition, &owner{})
		o := known.(*owner)
		if o.session != session {
			if o.SyncProducer != nil {
				must(o.Close())
			}
			own := *config
			own.Producer.Transaction.ID = fmt.Sprint("hunt-", last.Partition)
			producer, err := sarama.NewSyncProducer(brokers, &own)
			must(err)
			offsets, err := admin.ListConsumerGroupOffsets("hunt", map[string][]int32{"orders": {last.Partition}})
			must(err)
			block := offsets.GetBlock("orders", last.Partition)
			if offsets.Err != sarama.ErrNoError || block == nil || block.Err != sarama.ErrNoError {
				log.Fatal("the committed offset cannot be read")
			}
			*o = owner{producer, session, block.Offset}
		}
		var invoices []*sarama.ProducerMessage
		for _, order := range orders {
			if order.Offset >= o.committed {
				invoices = append(invoices, &sarama.ProducerMessage{Topic: "invoices", Key: sarama.ByteEncoder(order.Key), Value: sarama.ByteEncoder(order.Value)})
			}
		}
		if len(invoices) > 0 {
			must(o.BeginTxn())
			must(o.SendMessages(invoices))
			must(o.AddMessageToTxn(last, "hunt", nil))
			must(o.CommitTxn())
			time.Sleep(200 * time.Millisecond)
		}
	})
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
