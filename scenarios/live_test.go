package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/scenarios"
)

func loadLive(t *testing.T, text string, sets ...string) (*scenarios.Scenario, string, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.LoadLive(file, sets...)
	return s, file, err
}

const withClients = `topics: [{name: orders}]
producers: [{name: shop, count: 2, rate: 1000}]
consumers: [{name: billing, count: 2, group: billing, config: {client.id: invoicer}}]
faults:
  - `

func TestLiveFaultsOnLinksNameClientsByTheirIDs(t *testing.T) {
	for fault, want := range map[string]string{
		"isolate: shop": "[client(shop) client(shop-1) client(shop-2)] [] []",
		"isolate: broker-1, from: [shop-2, billing]":                   "[broker-1] [client(shop-2) client(invoicer)] []",
		"partition: [[billing-1, broker-1], [brokers, client(other)]]": "[] [] [[client(invoicer) broker-1] [brokers client(other)]]",
		"rebalance: billing":            "[billing] [] []",
		"evict: billing":                "[billing] [] []",
		"kill: coordinator(undeclared)": "[coordinator(undeclared)] [] []",
	} {
		// A day of these producers would be past the limits of a run.
		s, _, err := loadLive(t, withClients+"{at: 1s, "+fault+"}", "duration=24h")
		if err != nil {
			t.Errorf("%s: %v", fault, err)
		} else if f := s.Faults[0]; fmt.Sprint(f.Who, f.From, f.Sides) != want {
			t.Errorf("%s became %+v, want %s", fault, f, want)
		}
	}
}

func TestALiveFaultIsRefusedAtItsLineWithTheFix(t *testing.T) {
	for fault, fix := range map[string]string{
		"kill: [broker-1, shop-2]":       `kill cannot act on shop-2: it stands for your own service`,
		"pause: billing":                 `"isolate: billing"`,
		"start: billing-3":               `"rebalance: billing"`,
		"kill: clients":                  "clients are your own programs",
		"isolate: checkout":              "client(CLIENT.ID)",
		"kill: broker-4":                 "the last one is broker-3",
		"move-leader: orders":            `did you mean "orders/0"?`,
		"move-leader: orders/0, to: [7]": "there is no broker 7",
		"evict: billing, for: 1s":        "evict is never undone",
		"rebalance: billing, api: Fetch": `rebalance does not take "api"`,
	} {
		_, file, err := loadLive(t, withClients+"{at: 1s, "+fault+"}")
		wantError(t, err, file+":5: ", fix)
	}
}

func TestOnlyALiveScenarioMayBeFaultsAlone(t *testing.T) {
	const text = "faults: [{at: 1s, move-leader: orders/0}]"
	if s, _, err := loadLive(t, text); err != nil || s.Cluster.Brokers != 3 {
		t.Errorf("got %+v, %v", s, err)
	}
	_, err := scenarios.Parse("mine.yaml", []byte(text))
	wantError(t, err, "mine.yaml:1: ", "a scenario needs a topic")
}

func TestTheGuideSaysWhichBuiltInScenariosPlayLive(t *testing.T) {
	guide, err := os.ReadFile("../docs/reference/playing-faults.md")
	if err != nil {
		t.Fatal(err)
	}
	_, row, _ := strings.Cut(string(guide), "| Play |")
	row, _, _ = strings.Cut(row, "\n")
	for _, name := range scenarios.Names() {
		_, err := scenarios.LoadLive(name)
		if listed := strings.Contains(row, "`"+name+"`"); listed != (err == nil) {
			t.Errorf("%s: listed is %v, but loading it gave %v", name, listed, err)
		}
	}
}
