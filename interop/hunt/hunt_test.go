package hunt

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/interop/harness"
)

var seeds = flag.Int("seeds", 4, "play so many seeds of each program twice")

func TestMain(m *testing.M) { harness.Main(m) }

func TestSeedsReplayInAnotherProcessOnOtherCores(t *testing.T) {
	for client, flags := range map[string]string{
		"franz":   "--reads orders --writes invoices --guarantee exactly-once --go ./franz -- pipeline",
		"sarama":  "--reads orders --go ./sarama -- consumer",
		"kafkago": "--writes invoices --go ./kafkago -- producer",
	} {
		t.Run(client, func(t *testing.T) {
			type result struct {
				Seeds, Inputs int
				TraceHash     string `json:"trace_hash"`
			}
			var results [2]result
			for i := range results {
				lab := harness.Brokerlab(append([]string{"test", "--json", "--keep-going", "--no-shrink", "--out", t.TempDir(), "--seeds", fmt.Sprint(*seeds)}, strings.Fields(flags)...)...)
				var said strings.Builder
				lab.Env, lab.Stderr = append(lab.Environ(), fmt.Sprint("GOMAXPROCS=", 3-2*i)), &said
				if printed, err := lab.Output(); json.Unmarshal(printed, &results[i]) != nil {
					t.Fatalf("%v\n%s", err, &said)
				}
			}
			if r := results[0]; r != results[1] || r.Seeds != *seeds || r.Inputs == 0 || r.TraceHash == "" {
				t.Errorf("the two searches give %+v", results)
			}
		})
	}
}
