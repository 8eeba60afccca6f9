package bench

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/launch"
)

const (
	// startupRetryWait stands in for the client's own backoff, which is longer than a whole start of brokerlab.
	// It is the least that franz-go takes between two requests for metadata.
	startupRetryWait = 10 * time.Millisecond
	// startupMaxRounds bounds the suite's time: each start of Kafka takes seconds.
	startupMaxRounds  = 3
	firstWriteTimeout = time.Minute
)

// coldStart is one node's way from an empty folder. Both times count from before its first process is launched.
type coldStart struct {
	serving, acknowledged time.Duration
	usage                 launch.Usage
}

func startupSuite(ctx context.Context, s *session) (Suite, []Target, error) {
	suite := Suite{Method: "One node starts in an empty folder, after Kafka's format step where there is one. " +
		"Once it serves, a new client creates a topic and writes one record. The clock stops at the acknowledgement."}
	programs := s.programs()
	rounds, err := alternate(ctx, min(s.Rounds, startupMaxRounds), programs, func(program launch.Program) (coldStart, error) {
		start, err := startCold(ctx, program, s.dir)
		if err == nil {
			s.progress("startup: %s acknowledged its first write after %s", program.Name(), start.acknowledged.Round(time.Millisecond))
		}
		return start, err
	})
	if err != nil {
		return suite, nil, err
	}
	measured := Case{Name: "one node, empty folder", Settings: []Setting{
		{Name: "producer", Value: "idempotent, acks=all, no linger"},
		{Name: "wait before a retry", Value: startupRetryWait.String()},
	}}
	var firstWrites []Figure
	for i, program := range programs {
		first := figureOf("first acknowledged write", "ms", rounds[i], func(c coldStart) float64 { return c.acknowledged.Seconds() * 1e3 })
		first.Headline = "Start to first write"
		firstWrites = append(firstWrites, first)
		measured.Entries = append(measured.Entries, Entry{Contender: program.Name(), Figures: []Figure{
			first,
			figureOf("serving", "ms", rounds[i], func(c coldStart) float64 { return c.serving.Seconds() * 1e3 }),
			figureOf("peak resident memory", "MiB", rounds[i], func(c coldStart) float64 { return float64(c.usage.PeakRSS) / (1 << 20) }),
		}})
	}
	suite.Cases = []Case{measured}
	if len(firstWrites) < 2 {
		return suite, nil, nil
	}
	return suite, []Target{atMost("One node, from an empty folder to its first acknowledged write", "at most a twentieth of Kafka's time",
		ratio(firstWrites[0], firstWrites[1]), 1.0/20)}, nil
}

func startCold(ctx context.Context, program launch.Program, scratch string) (start coldStart, err error) {
	dir, err := os.MkdirTemp(scratch, "startup-")
	if err != nil {
		return start, err
	}
	defer os.RemoveAll(dir)
	began := time.Now()
	cluster, err := launch.StartCluster(ctx, launch.ClusterSpec{Program: program, Nodes: 1, Dir: dir})
	if err != nil {
		return start, err
	}
	defer cluster.Close()
	start.serving = time.Since(began)
	client, err := kgo.NewClient(
		kgo.SeedBrokers(cluster.Bootstrap()...),
		kgo.ProducerLinger(0),
		kgo.MetadataMinAge(startupRetryWait),
		kgo.RetryBackoffFn(func(int) time.Duration { return startupRetryWait }),
		kgo.UnknownTopicRetries(-1),
		kgo.AllowIdempotentProduceCancellation(),
	)
	if err != nil {
		return start, err
	}
	defer client.Close()
	if err := writeToNewTopic(ctx, client); err != nil {
		return start, fmt.Errorf("%s took no first write: %w", program.Name(), err)
	}
	start.acknowledged = time.Since(began)
	start.usage, err = cluster.Usage()
	return start, err
}

func writeToNewTopic(ctx context.Context, client *kgo.Client) error {
	const topic = "first"
	ctx, cancel := context.WithTimeout(ctx, firstWriteTimeout)
	defer cancel()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, 1, 1, nil, topic); err != nil {
		return err
	}
	return client.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte("first")}).FirstErr()
}
