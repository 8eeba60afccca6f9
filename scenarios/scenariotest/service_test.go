package scenariotest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/scenariotest"
)

// enricher copies orders to invoices. Unless it is mended, it commits before it has heard that the invoices were written.
func enricher(mended bool) scenarios.Program {
	return scenarios.Program{Func: func(ctx context.Context, env scenarios.ServiceEnv) error {
		client, err := kgo.NewClient(kgo.SeedBrokers(env.Brokers...), kgo.ConsumerGroup("enricher"), kgo.ConsumeTopics("orders"), kgo.DefaultProduceTopic("invoices"),
			kgo.DisableAutoCommit(), kgo.HeartbeatInterval(200*time.Millisecond), kgo.FetchMaxWait(200*time.Millisecond), kgo.MetadataMinAge(50*time.Millisecond), kgo.WithContext(ctx))
		if err != nil {
			return err
		}
		defer client.Close()
		for ctx.Err() == nil {
			orders := client.PollFetches(ctx).Records()
			for _, order := range orders {
				if invoice := kgo.SliceRecord(order.Value); !mended {
					client.Produce(ctx, invoice, nil)
				} else if err := client.ProduceSync(ctx, invoice).FirstErr(); err != nil {
					return err
				}
			}
			_ = client.CommitRecords(ctx, orders...) // A commit that fails only repeats work.
		}
		return nil
	}}
}

var pipeline = scenarios.Service{Name: "enricher", Reads: "orders", Writes: "invoices", Rate: 10}

// failures takes the place of a test that is meant to fail.
type failures struct {
	testing.TB
	said   strings.Builder
	failed bool
}

func (f *failures) Errorf(format string, args ...any) { fmt.Fprintf(&f.said, format, args...) }
func (f *failures) FailNow()                          { f.failed = true }

func TestAServiceThatCommitsTooSoonFailsItsTest(t *testing.T) {
	t.Parallel()
	test := &failures{TB: t}
	result := scenariotest.Service(test, scenarios.TestOptions{Service: pipeline, Program: enricher(false), Seeds: 1, Parallel: 4, NoShrink: true})
	if !test.failed || len(result.Findings) == 0 || result.Findings[0].Anomaly.Cause != "commit-before-ack" || result.Findings[0].Showed == 0 {
		t.Fatalf("it said: %s", &test.said)
	}
	for _, want := range []string{"lost-input at seed 1", "committed past it", "Its scenario:", "services:"} {
		if !strings.Contains(test.said.String(), want) {
			t.Errorf("%q is not in: %s", want, &test.said)
		}
	}
}

func TestItsMendedTwinPasses(t *testing.T) {
	t.Parallel()
	if result := scenariotest.Service(t, scenarios.TestOptions{Service: pipeline, Program: enricher(true), Seeds: 3, Parallel: 3}); result.Inputs == 0 || result.Verbs["kill"] == 0 {
		t.Errorf("it passed on %d inputs, under %v", result.Inputs, result.Verbs)
	}
}

func TestAServiceThatPanicsAtItsStartIsAnError(t *testing.T) {
	t.Parallel()
	_, err := scenarios.Test(t.Context(), scenarios.TestOptions{Service: pipeline, Program: scenarios.Program{
		Func: func(context.Context, scenarios.ServiceEnv) error { panic("no database") },
	}})
	if !errors.Is(err, scenarios.ErrService) || !strings.Contains(err.Error(), "no database") {
		t.Errorf("got %v", err)
	}
}
