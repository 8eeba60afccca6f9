package scenarios_test

import (
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/scenarios"
)

func TestAScenarioInsideEachLimitIsRefusedIfItsPartsTogetherCannotFit(t *testing.T) {
	for _, c := range []struct{ large, small, largest string }{
		{"consumers: [{count: 1000}]\ntopics: [{name: t, partitions: 10000}]", "count: 1000", "the consumers' positions"},
		{"consumers: [{count: 900}]\ntopics: [{name: t, partitions: 100}]\nproducers: [{size: 100000}]", "count: 900", "records on their way to consumers"},
		{"consumers: [{count: 1000, group: g}]\ntopics: [{name: t}]\nduration: 24h", "count: 1000", "heartbeats, probes and committed offsets"},
	} {
		if _, err := scenarios.Parse("large.yaml", []byte(c.large)); err == nil || !strings.Contains(err.Error(), c.largest) {
			t.Errorf("%s: got %v", c.large, err)
		}
		if _, err := scenarios.Parse("small.yaml", []byte(strings.Replace(c.large, c.small, "count: 10", 1))); err != nil {
			t.Error(err)
		}
	}
}
