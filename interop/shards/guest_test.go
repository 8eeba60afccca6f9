package shards

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

func filesIn(t *testing.T, dir string) (names []string) {
	servetest.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestFourMergedShardsOfAGuestEqualTheSingleTest(t *testing.T) {
	payer, err := filepath.Abs("../gallery/services/payer")
	servetest.Must(t, err)
	lab, output := harness.Brokerlab().Path, []string{"--junit", "out/test/junit.xml"}
	search := func(flags ...string) []string {
		return slices.Concat([]string{lab, "test", "--seeds", "8", "--keep-going", "--no-shrink", "--reads", "orders", "--writes", "invoices", "--guarantee", "exactly-once"},
			flags, []string{"--go", payer, "--", "{brokers}"})
	}
	whole, parts, merge := t.TempDir(), t.TempDir(), []string{lab, "explore", "--merge"}
	single := runIn(t, whole, nil, search(output...)...)
	for shard := 1; shard <= 4; shard++ {
		runIn(t, parts, nil, search("--shard", fmt.Sprint(shard, "/4"), "--out", fmt.Sprint(shard))...)
		merge = append(merge, fmt.Sprint(shard))
	}
	merged := runIn(t, parts, nil, append(merge, output...)...)
	if single.status != 1 || merged.status != 1 {
		t.Fatalf("want findings of the single test, %+v, and of the merge, %+v", single, merged)
	}
	// A record does not hold the service's command, so the merge has placeholders for it.
	unnamed := strings.NewReplacer(payer, "PACKAGE", "'{brokers}'", "ARGUMENTS", "&#39;{brokers}&#39;", "ARGUMENTS", "{brokers}", "ARGUMENTS").Replace
	wantSameButForTimes(t, "the summary", merged.stdout, unnamed(single.stdout))
	if strings.Contains(readFile(t, whole, "out/test/test.json"), payer) {
		t.Error("the record holds the service's command, and with it any secret")
	}
	whole, parts = filepath.Join(whole, "out", "test"), filepath.Join(parts, "out", "test")
	files := filesIn(t, whole)
	if got := filesIn(t, parts); !slices.Equal(got, files) {
		t.Fatalf("the merge wrote %v, and the single test %v", got, files)
	}
	for _, name := range files {
		if !strings.HasSuffix(name, "report.html") { // A page words its wall time in its own way, and is made of the other files.
			wantSameButForTimes(t, name, unnamed(readFile(t, parts, name)), unnamed(readFile(t, whole, name)))
		}
	}
}
