package outside

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const (
	module = "github.com/brokerlab/brokerlab"
	rounds = 50
)

func TestParallelFailoversRaceWithNothingAndLeakNothing(t *testing.T) {
	output := goCommand(t, copyShop(t), "test", "-race", "-v", "-failfast", "-parallel=3", fmt.Sprint("-count=", rounds))
	if passed := strings.Count(output, "--- PASS: TestShop ("); passed != rounds {
		t.Errorf("%d rounds passed, want %d:\n%s", passed, rounds, output)
	}
}

func TestImportLeavesOutTheLab(t *testing.T) {
	packages := goCommand(t, copyShop(t), "list", "-deps", module+"/broker/brokertest")
	if !strings.Contains(packages, "go.etcd.io/raft") {
		t.Fatalf("these are not the broker's dependencies:\n%s", packages)
	}
	for _, heavy := range []string{"gonum.org/", "github.com/prometheus/", "github.com/spf13/", module + "/scenarios", module + "/reports"} {
		if strings.Contains(packages, heavy) {
			t.Errorf("whoever imports brokertest compiles %s too", heavy)
		}
	}
}

// copyShop returns a copy of the module in testdata, which finds brokerlab in this checkout.
func copyShop(t *testing.T) string {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	servetest.Must(t, err)
	shop := t.TempDir()
	servetest.Must(t, os.CopyFS(shop, os.DirFS("testdata/shop")))

	// The checkout's own checksums cover every dependency, so the copy has none that could fall behind.
	var sums []byte
	for _, name := range []string{"go.sum", "interop/go.sum"} {
		lines, err := os.ReadFile(filepath.Join(checkout, name))
		servetest.Must(t, err)
		sums = append(sums, lines...)
	}
	servetest.Must(t, os.WriteFile(filepath.Join(shop, "go.sum"), sums, 0o600))
	goCommand(t, shop, "mod", "edit", "-replace", module+"="+checkout)
	return shop
}

func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	// -mod=mod lets go fill in the indirect requirements, as it does for a user who runs go get.
	return harness.RunToolchain(t, dir, []string{"GOFLAGS=-mod=mod", "GOWORK=off"}, "go", args...)
}
