package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// CreateTopic makes a topic with the given settings. Its leaders may learn of it a moment later.
func CreateTopic(ctx context.Context, on Cluster, topic string, partitions, replication int, configs map[string]string) error {
	settings := map[string]*string{}
	for name, value := range configs {
		settings[name] = &value
	}
	return administer(ctx, on, "creating topic "+topic, func(ctx context.Context, admin *kadm.Client) error {
		created, err := admin.CreateTopic(ctx, int32(partitions), int16(replication), settings, topic)
		if err != nil && created.ErrMessage != "" {
			return fmt.Errorf("%w (%s)", err, created.ErrMessage)
		}
		return err
	})
}

// deleteTopic cleans up even after an interrupted run, but then does not wait long.
func deleteTopic(ctx context.Context, on Cluster, topic string) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
	}
	return administer(ctx, on, "deleting topic "+topic, func(ctx context.Context, admin *kadm.Client) error {
		_, err := admin.DeleteTopic(ctx, topic)
		if errors.Is(err, kerr.UnknownTopicOrPartition) {
			return nil
		}
		return err
	})
}

func administer(ctx context.Context, on Cluster, doing string, do func(context.Context, *kadm.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	admin, err := kadm.NewOptClient(on.clientOptions(kgo.RetryTimeout(patience))...)
	if err == nil {
		defer admin.Close()
		admin.SetTimeoutMillis(int32(patience.Milliseconds()))
		err = do(ctx, admin)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
