package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/settings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/assess"
)

func TestAssessNamesALossAndWritesAFileThatReplaysIt(t *testing.T) {
	dir := t.TempDir()
	args := []string{
		"assess", "min-isr-one", "--seeds", "1", "--out", dir, "--set", "name=<b>mine", "--set", "producers.rate=2", "--set", "consumers=[]",
		"--set", "cluster.config.replica.lag.time.max.ms=2000",
	}
	text, stderr := exits(t, exitFail, args...)
	wantText(t, text, "A single failure LOSES acknowledged records of orders", "Tried: min.insync.replicas=2 on orders. Bought: lost", "Beyond one failure")
	if page := string(readOutput(t, dir, "report.html")); strings.Contains(page, "<b>mine") || !strings.Contains(page, ` class="losing">`) || strings.Contains(stderr, "runs") {
		t.Errorf("the page should show the loss and a name as text, and a pipe no progress: %q", stderr)
	}
	var result assess.Result
	if err := json.Unmarshal(readOutput(t, dir, "assess.json"), &result); err != nil {
		t.Fatal(err)
	}
	cell := result.Outages[len(result.Outages)-1].Topics[0]
	replayed, _ := exits(t, exitFail, "run", filepath.Join(dir, cell.File), "--set", "allow=[]", "--out", t.TempDir())
	wantText(t, replayed, fmt.Sprintf("%d acknowledged records LOST", cell.Outcome.Lost))
	exits(t, exitBadInput, "assess", "failover", "--set", "producers=[]")
}

// BenchmarkImportAndAssess takes a running cluster of 6 brokers in 3 zones, with 20 topics of 24 partitions, a group
// and traffic, through both commands with their defaults. The cluster has Kafka's default timeouts.
func BenchmarkImportAndAssess(b *testing.B) {
	var topics []brokertest.Topic
	for i := range 20 {
		topics = append(topics, brokertest.Topic{Name: fmt.Sprint("topic", i), Partitions: 24})
	}
	options := []brokertest.Option{brokertest.WithBrokers(6), brokertest.WithControllers(3), brokertest.WithZones("a", "b", "c"), brokertest.WithTopics(topics...)}
	for name := range loopback.QuickTimeouts() { // Shorter ones would make for shorter runs.
		options = append(options, brokertest.WithConfig(name, settings.Broker.Values(nil).String(name)))
	}
	for b.Loop() {
		b.StopTimer()
		c := brokertest.New(b, append(options, brokertest.WithConfig("min.insync.replicas", "2"))...)
		stop := keepBusy(b, c)
		b.StartTimer()
		var file bytes.Buffer
		status, dir := execute(b.Context(), []string{"import", "--bootstrap-server", c.Addrs()[0]}, &file, os.Stderr), b.TempDir()
		stop()
		c.Close()
		s, err := scenarios.Parse("imported.yaml", file.Bytes())
		if status != exitPass || err != nil || len(s.Producers) != 20 || s.Producers[19].Rate < 24 || !s.Producers[19].RoundRobin {
			b.Fatalf("import exited %d, %v:\n%s", status, err, &file)
		}
		path := filepath.Join(dir, "imported.yaml")
		if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
			b.Fatal(err)
		}
		if status := execute(b.Context(), []string{"assess", path, "--out", dir}, io.Discard, os.Stderr); status != exitPass {
			b.Fatalf("assess exited %d", status)
		}
	}
}

// keepBusy has a member of a group write and read one topic, as fast as it can.
func keepBusy(b *testing.B, c *brokertest.Cluster) (stop func()) {
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("topic0"), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("topic0"), kgo.ProducerLinger(0))
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithCancel(b.Context())
	echo := func() bool {
		return client.ProduceSync(ctx, &kgo.Record{}).FirstErr() == nil && client.PollFetches(ctx).Err() == nil
	}
	echo()
	go func() {
		for echo() {
		}
	}()
	return func() {
		cancel()
		client.Close()
	}
}
