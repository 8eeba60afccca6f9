package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/cluster/loopback"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cluster"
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
	set.StringArrayVar(&f.sets, "set", nil, "change the scenario of --faults by `PATH=VALUE`; may be repeated")
	set.DurationVar(&f.after, "faults-after", 0, "put time 0 of --faults `DURATION` after \"ready\" (default: when a client first produces or fetches)")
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
		flagged := spec
		spec = scenarios.ClusterOf(s)
		own := spec.Config
		spec.Controllers, spec.Config = cmp.Or(spec.Controllers, flagged.Controllers), map[string]string{}
		if !spec.Security.IsOn() {
			spec.Security = flagged.Security
		}
		maps.Copy(spec.Config, own)
		maps.Copy(spec.Config, flagged.Config)
		spec.ZoneLatency, spec.StartTime = cmp.Or(flagged.ZoneLatency, spec.ZoneLatency), cmp.Or(flagged.StartTime, spec.StartTime)
		if len(f.zones) > 0 {
			spec.Zones = flagged.Zones
		}
	}
	if f.quick {
		spec.Config = loopback.WithQuickTimeouts(spec.Config)
	}
	if spec.ZoneLatency > 0 && len(spec.Zones.Names) == 0 {
		return spec, nil, errors.New("--zone-latency needs --zones")
	}
	return spec, s, cmp.Or(spec.Check(), spec.CheckConfig(false))
}

// checkVoters refuses to play a scenario on a data folder whose cluster has other voters than the scenario's.
func checkVoters(s *scenarios.Scenario, wanted, found cluster.Spec, dir string) error {
	if s == nil || found.Controllers == wanted.Controllers && found.Brokers == wanted.Brokers {
		return nil
	}
	names := func(spec cluster.Spec) (names []string) {
		for _, voter := range spec.Voters() {
			names = append(names, voter.Name)
		}
		return names
	}
	return fmt.Errorf("%s holds a cluster whose voters are %s, and those of %s are %s: use another folder", dir, names(found), s.Name, names(wanted))
}

// playInBackground prints a line at the scenario's end. Stop cuts it short, and waits for it.
func playInBackground(playback *scenarios.Playback, faults int, delay *time.Duration, stdout io.Writer) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var playing sync.WaitGroup
	playing.Go(func() {
		if fired, err := playback.Play(ctx, delay); err == nil {
			fmt.Fprintf(stdout, "played %d of %d faults\n", fired, faults)
		}
	})
	return func() {
		cancel()
		playing.Wait()
	}
}
