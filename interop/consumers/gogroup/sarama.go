package main

import (
	"context"
	"log"

	"github.com/IBM/sarama"
)

func saramaMember(ctx context.Context, s subscription) error {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Interval = commitInterval
	config.Consumer.Group.Heartbeat.Interval = heartbeatInterval
	group, err := sarama.NewConsumerGroup(s.brokers, s.group, config)
	if err != nil {
		return err
	}
	// Consume returns at each rebalance.
	for ctx.Err() == nil {
		if err := group.Consume(ctx, []string{s.topic}, saramaPrinter{}); err != nil {
			log.Print(err)
		}
	}
	return group.Close()
}

type saramaPrinter struct{}

func (saramaPrinter) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaPrinter) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (saramaPrinter) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		printRecord(message.Partition, message.Offset, message.Value)
		session.MarkMessage(message, "")
	}
	return nil
}
