package main

import (
	"context"
	"log"

	"github.com/segmentio/kafka-go"
)

func kafkaGoMember(ctx context.Context, s subscription) error {
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: s.brokers, GroupID: s.group, Topic: s.topic,
		HeartbeatInterval: heartbeatInterval, CommitInterval: commitInterval, MaxWait: fetchWait,
		ErrorLogger: log.Default(),
	})
	for ctx.Err() == nil {
		message, err := reader.FetchMessage(ctx)
		if err == nil {
			printRecord(int32(message.Partition), message.Offset, message.Value)
			err = reader.CommitMessages(ctx, message)
		}
		if err != nil {
			log.Print(err)
		}
	}
	return reader.Close()
}
