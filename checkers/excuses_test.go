package checkers_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

// Each history has a fault of the cluster and something irrelevant that could pass for its cause. Its control lacks that.
func TestAnIrrelevantExcuseSavesNoHistory(t *testing.T) {
	paths, _ := filepath.Glob("testdata/excuses/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("no histories")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			h, err := history.Read(bytes.NewReader(text))
			if err != nil {
				t.Fatal(err)
			}
			result := checkers.Check(h)
			if strings.HasSuffix(path, "without-polls.jsonl") {
				if result.Verdict != checkers.Unknown {
					t.Errorf("got %s, though nothing shows what the group did", result.Verdict)
				}
			} else if !slices.ContainsFunc(result.Anomalies, func(a checkers.Anomaly) bool { return a.PermittedBy == "" }) {
				t.Errorf("got %s, and nothing unpermitted: %+v", result.Verdict, result.Anomalies)
			}
		})
	}
}
