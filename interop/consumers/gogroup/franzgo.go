package main

import (
	"context"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"
)

func franzGoClassic(ctx context.Context, s subscription) error { return franzGoMember(ctx, s) }

func franzGoConsumer(ctx context.Context, s subscription) error {
	return franzGoMember(ctx, s, kgo.ServerSideBalancer())
}

func franzGoMember(ctx context.Context, s subscription, options ...kgo.Opt) error {
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(s.brokers...), kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(s.topic),
		kgo.HeartbeatInterval(heartbeatInterval), kgo.AutoCommitInterval(commitInterval), kgo.FetchMaxWait(fetchWait))...)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachError(func(_ string, _ int32, err error) { log.Print(err) })
		fetches.EachRecord(func(r *kgo.Record) { printRecord(r.Partition, r.Offset, r.Value) })
	}
	return nil
}
