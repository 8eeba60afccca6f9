package bench

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/cluster/launch"
)

//go:embed large/*.yaml
var largeScenarios embed.FS

// commandCost is what one whole process of brokerlab took to pass a scenario or a history.
type commandCost struct {
	launch.Usage
	elapsed time.Duration
	records int
}

// costFigures sum up the rounds of one command.
type costFigures struct{ cpu, elapsed, memory Figure }

func costFiguresOf(rounds []commandCost) costFigures {
	return costFigures{
		cpu:     figureOf("CPU", "s", rounds, func(c commandCost) float64 { return c.CPU.Seconds() }),
		elapsed: figureOf("time", "s", rounds, func(c commandCost) float64 { return c.elapsed.Seconds() }),
		memory:  figureOf("peak memory", "MiB", rounds, func(c commandCost) float64 { return float64(c.PeakRSS) / (1 << 20) }),
	}
}

func (f costFigures) entry(contender string, more ...Figure) Entry {
	return Entry{Contender: contender, Figures: append([]Figure{f.cpu, f.elapsed, f.memory}, more...)}
}

// scenarioRun is a run of one of largeScenarios.
type scenarioRun struct {
	binary, scenario string
	// sets are values of run's --set.
	sets []string
}

func (r scenarioRun) settings() []Setting {
	settings := []Setting{{"scenario", r.scenario}}
	for _, set := range r.sets {
		path, value, _ := strings.Cut(set, "=")
		settings = append(settings, Setting{path, value})
	}
	return settings
}

// runDir holds the files of the latest run.
func (s *session) runDir() string { return filepath.Join(s.dir, "run") }

func (s *session) measureRun(ctx context.Context, r scenarioRun) (commandCost, error) {
	name := r.scenario + ".yaml"
	text, err := largeScenarios.ReadFile("large/" + name)
	if err != nil {
		return commandCost{}, err
	}
	file := filepath.Join(s.dir, name)
	if err := errors.Join(os.RemoveAll(s.runDir()), os.WriteFile(file, text, 0o644)); err != nil {
		return commandCost{}, err
	}
	args := []string{"run", file, "--out", s.runDir()}
	for _, set := range r.sets {
		args = append(args, "--set", set)
	}
	cost, err := measureCommand(ctx, r.binary, args...)
	if err == nil {
		s.progress("%s: %v of CPU", strings.Join(append([]string{filepath.Base(r.binary), "run", r.scenario}, r.sets...), " "), cost.CPU.Round(time.Millisecond))
	}
	return cost, err
}

// measureCommand runs a command that gives a verdict, and fails unless that is a pass.
func measureCommand(ctx context.Context, binary string, args ...string) (commandCost, error) {
	command := exec.CommandContext(ctx, binary, append(args, "--json")...)
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	began := time.Now()
	usage, err := launch.Measure(command)
	elapsed := time.Since(began)
	// Only what every release prints alike is read, since the binary may be the baseline.
	var result struct {
		Verdict checkers.Verdict   `json:"verdict"`
		Records struct{ Sent int } `json:"records"`
	}
	if err == nil {
		err = json.Unmarshal(stdout.Bytes(), &result)
	}
	switch {
	case err != nil:
		return commandCost{}, fmt.Errorf("%s failed: %w; it printed %.500q", command, err, stderr.String()+stdout.String())
	case result.Verdict != checkers.Pass || result.Records.Sent == 0:
		return commandCost{}, fmt.Errorf("%s gave the verdict %q on %d records", command, result.Verdict, result.Records.Sent)
	case usage.PeakRSS == 0:
		return commandCost{}, fmt.Errorf("%s ended before its memory could be read", command)
	}
	return commandCost{usage, elapsed, result.Records.Sent}, nil
}
