package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/net/security"
)

// maxRounds bounds Options.Rounds.
const maxRounds = 100

// Options say what to measure.
type Options struct {
	// Suites are names from Suites. Empty means every suite that can run.
	Suites []string
	// Binary is the brokerlab program, which the suites start as separate processes.
	Binary string
	// KafkaHome is a release of Apache Kafka, or a folder of its jars. If set, Kafka is measured too.
	KafkaHome string
	// Kfake is the test binary of interop/kfakepeer. If set, the simulator is compared with it.
	Kfake string
	// Baseline is an earlier brokerlab program. If set, its run of the scenario production is measured too.
	Baseline string
	// Bootstrap is a running cluster to measure, in place of starting any.
	Bootstrap []string
	// Security is how to connect to that cluster. It is nil for plain text.
	Security *security.Client
	// Quick chooses small sizes and short windows.
	Quick bool
	// Rounds is how often each contender runs each case. Zero means 3, or 1 if Quick.
	Rounds int
	// Window, if set, replaces the measured time of every run in the throughput and latency suites.
	Window time.Duration
	// WarmUp, if set, replaces the time for which those suites load each cluster before they measure.
	WarmUp time.Duration
	// Progress gets a line for each step. It may be nil.
	Progress io.Writer
}

// Validate says what is wrong with the options, if anything.
func (o Options) Validate() error {
	switch {
	case o.Rounds < 0 || o.Rounds > maxRounds:
		return fmt.Errorf("rounds must be from 1 to %d, not %d", maxRounds, o.Rounds)
	case o.Window < 0 || o.WarmUp < 0:
		return errors.New("the window and the warm-up cannot be negative")
	case o.external() && o.KafkaHome != "":
		return errors.New("measure either a running cluster or Kafka from a folder, not both")
	case !o.external() && o.Binary == "":
		return errors.New("name the brokerlab binary to start, or a running cluster")
	}
	for _, name := range o.Suites {
		i := slices.Index(Suites(), name)
		if i < 0 {
			return fmt.Errorf("no suite is called %q: choose from %s", name, strings.Join(Suites(), ", "))
		}
		if o.external() && !suiteTable[i].anyCluster {
			return fmt.Errorf("the %s suite cannot measure a running cluster", name)
		}
	}
	if o.Baseline != "" {
		if _, err := exec.LookPath(o.Baseline); err != nil {
			return fmt.Errorf("the baseline is not a program: %w", err)
		}
	}
	_, err := o.findPrograms()
	return err
}

func (o Options) external() bool { return len(o.Bootstrap) > 0 }

// Run measures the chosen suites, one after another. A suite that fails does not stop the others, and
// cancelling ctx stops them all: either way the result holds what was measured, beside the error.
// No process and no file outlives the call.
func Run(ctx context.Context, options Options) (Result, error) {
	if err := options.Validate(); err != nil {
		return Result{}, err
	}
	s, err := newSession(options)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Version: ResultVersion, Started: time.Now(), Quick: s.Quick,
		Machine: describeMachine(s.dir), Contenders: s.describeContenders(), Suites: []Suite{}, Targets: []Target{},
	}
	var failures []error
	for _, entry := range suiteTable {
		if !s.chose(entry) {
			continue
		}
		if !entry.anyCluster {
			failures = append(failures, s.closeClusters())
		}
		s.progress("suite %s", entry.name)
		suite, targets, err := entry.run(ctx, s)
		if len(suite.Cases) > 0 {
			suite.Name = entry.name
			result.Suites = append(result.Suites, suite)
		}
		result.Targets = append(result.Targets, targets...)
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			err = fmt.Errorf("suite %s: %w", entry.name, err)
			s.progress("%v", err)
			failures = append(failures, err)
			result.Failures = append(result.Failures, err.Error())
		}
		if ctx.Err() != nil {
			break
		}
	}
	failures = append(failures, s.closeClusters(), s.removeDir())
	result.WallSeconds = time.Since(result.Started).Seconds()
	return result, errors.Join(failures...)
}

func (o Options) chose(entry suiteEntry) bool {
	if len(o.Suites) > 0 {
		return slices.Contains(o.Suites, entry.name)
	}
	return entry.anyCluster || !o.external()
}

func (o Options) withDefaults() Options {
	rounds := 3
	if o.Quick {
		rounds = 1
	}
	o.Rounds = cmp.Or(o.Rounds, rounds)
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	return o
}
