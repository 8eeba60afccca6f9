package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/playback"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/scenarios"
)

// playFlags say which scenario's faults a cluster plays, and when.
type playFlags struct {
	scenario string
	sets     []string
	after    time.Duration
	// given reports whether the command line has a flag.
	given func(name string) bool
}

func (f *playFlags) offer(command *cobra.Command) {
	set := command.Flags()
	f.given = set.Changed
	set.StringVar(&f.scenario, "faults", "", "set up the cluster and topics of `SCENARIO`, a file or a built-in name, and play its faults")
	set.StringArrayVar(&f.sets, "set", nil, "change that scenario by `PATH=VALUE`; may be repeated")
	set.DurationVar(&f.after, "faults-after", 0, "put its time 0 this long after \"ready\" (default: when a client first produces or fetches)")
}

// load returns nil if no scenario was asked for. Brokers is the value of --brokers, which wins if it was given.
func (f playFlags) load(brokers int) (*scenarios.Scenario, error) {
	switch {
	case !f.given("faults") && (f.given("set") || f.given("faults-after")):
		return nil, errors.New("--set and --faults-after need --faults")
	case !f.given("faults"):
		return nil, nil
	case f.scenario == "":
		return nil, errors.New("--faults needs a file, or a name that \"brokerlab scenarios\" lists")
	case f.after < 0:
		return nil, fmt.Errorf("--faults-after cannot be negative, as %v is", f.after)
	}
	sets, circumstance := f.sets, ""
	if f.given("brokers") {
		sets, circumstance = append(slices.Clip(sets), fmt.Sprint("cluster.brokers=", brokers)), fmt.Sprintf("with --brokers %d: ", brokers)
	}
	s, err := scenarios.LoadLive(f.scenario, sets...)
	switch {
	case err == nil:
		return s, nil
	case slices.Contains(scenarios.Names(), f.scenario) && !exists(f.scenario):
		return nil, fmt.Errorf("%s%w\n\"brokerlab scenarios %s > mine.yaml\" makes a copy to change", circumstance, err, f.scenario)
	}
	return nil, fmt.Errorf("%s%w", circumstance, err)
}

// delay is nil if time 0 is left to the clients.
func (f playFlags) delay() *time.Duration {
	if !f.given("faults-after") {
		return nil
	}
	return &f.after
}

// specAndScenario takes from the scenario, if there is one, whatever the flags leave out.
func (f clusterFlags) specAndScenario() (cluster.Spec, *scenarios.Scenario, error) {
	spec, err := f.spec()
	if err != nil {
		return spec, nil, err
	}
	s, err := f.play.load(f.brokers)
	if err != nil {
		return spec, nil, err
	}
	if s != nil {
		overrides := spec.Config
		spec.Brokers, spec.Controllers = s.Cluster.Brokers, cmp.Or(s.Cluster.Controllers, spec.Controllers)
		spec.Bugs, _ = bugs.Parse(s.Cluster.Bugs...) // Loading has checked the names.
		spec.Config = map[string]string{}
		maps.Copy(spec.Config, s.Cluster.Config)
		maps.Copy(spec.Config, overrides)
	}
	return spec, s, spec.CheckConfig()
}

// clusterPlayer plays a scenario's faults on the cluster of this command. With no scenario, its methods do nothing.
type clusterPlayer struct{ player *playback.Player }

// newPlayer changes the options of a cluster that has yet to start. Their spec is the one that the data folder made
// of wanted, and a scenario is not played on other voters than its own.
func newPlayer(s *scenarios.Scenario, wanted cluster.Spec, options *loopback.Options, logger *log.Logger) (clusterPlayer, error) {
	if s == nil {
		return clusterPlayer{}, nil
	}
	if found := options.Spec; found.Controllers != wanted.Controllers || found.Brokers != wanted.Brokers {
		return clusterPlayer{}, fmt.Errorf("%s holds a cluster whose voters are %s, and those of %s are %s: use another folder",
			options.Dir, votersOf(found), s.Name, votersOf(wanted))
	}
	player, record := playback.New(s, func(text string) { logger.Print(printable(text)) }), options.Record
	options.Links = true
	options.Record = func(entry history.Entry) {
		record(entry)
		player.Record(entry)
	}
	return clusterPlayer{player}, nil
}

func votersOf(spec cluster.Spec) string {
	var names []string
	for name, id := range spec.ServerIDs(nil) {
		if spec.Votes(id) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return fmt.Sprint(names)
}

func (p clusterPlayer) prepare(ctx context.Context, running *loopback.Cluster) error {
	if p.player == nil {
		return nil
	}
	return p.player.Prepare(ctx, running)
}

// start plays in the background, and prints a line at the scenario's end. Stop cuts it short, and waits for it.
func (p clusterPlayer) start(delay *time.Duration, stdout io.Writer) (stop func()) {
	if p.player == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var playing sync.WaitGroup
	playing.Go(func() {
		if outcome, err := p.player.Play(ctx, delay); err == nil {
			fmt.Fprintf(stdout, "played %d of %d faults\n", outcome.Fired, outcome.Faults)
		}
	})
	return func() {
		cancel()
		playing.Wait()
	}
}

func (p clusterPlayer) close() {
	if p.player != nil {
		p.player.Close()
	}
}
