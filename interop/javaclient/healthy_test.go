//go:build javaclient

package javaclient

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

func TestHealthyKafkaRaisesNoAlarm(t *testing.T) {
	k := startKafka(t, nil)
	for seed := 1; seed <= 10; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			output := harness.Output(t, "", harness.Brokerlab("run", "healthy.yaml", "--target", "external",
				"--bootstrap-server", k.bootstrap(), "--topic-prefix", fmt.Sprintf("run%d-", seed),
				"--seed", fmt.Sprint(seed), "--out", t.TempDir(), "--json"))
			var result struct {
				Verdict   string
				Records   struct{ Sent, Acked, Consumed int }
				Anomalies []json.RawMessage
			}
			servetest.Must(t, json.Unmarshal([]byte(output), &result))
			records := result.Records
			t.Logf("%s: %+v", result.Verdict, records)
			// Even a note, or an anomaly that a setting permits, would be a false alarm here.
			if result.Verdict != "pass" || len(result.Anomalies) > 0 || records.Acked == 0 || records.Acked != records.Sent || records.Consumed == 0 {
				t.Errorf("want a pass with no anomaly, and every record acknowledged:\n%s", output)
			}
		})
	}
}
