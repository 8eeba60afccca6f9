// Package fidelity runs scenarios in the simulator, on brokerlab processes and on Apache Kafka, and compares what the
// checkers found on each. docs/fidelity.md gives the method.
package fidelity

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

const (
	// kafkaStagger keeps the starts of Kafka clusters apart, since JVMs that start together starve those that run.
	kafkaStagger = 12 * time.Second
	// seedsPerRun is how many seeds each simulated run may try, in search of the roles of its real twin.
	seedsPerRun = 100
)

type comparer struct {
	Options
	planned []*scenarios.Scenario
	// reference is the real target whose runs the simulator's are paired with.
	reference string
	abort     context.CancelCauseFunc

	mu     sync.Mutex
	result Result
}

// job is one run of the scenario at an index of planned.
type job struct{ scenario, number int }

// Compare runs every scenario that all the targets can inject, and lists the others. Every scenario has its first run
// before any has its second. If ctx ends, the result holds the runs that had finished, beside the error.
func Compare(ctx context.Context, options Options) (Result, error) {
	if err := options.Validate(); err != nil {
		return Result{}, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	planned, result := options.plan()
	c := &comparer{Options: options, planned: planned, reference: result.Reference, abort: abort, result: result}
	var targets sync.WaitGroup
	for _, target := range options.Targets {
		if target != scenarios.Sim {
			targets.Go(func() { c.runAll(ctx, target) })
		}
	}
	targets.Wait()
	return c.result, context.Cause(ctx)
}

func (c *comparer) runAll(ctx context.Context, target string) {
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, c.Parallel)
	var nextStart time.Time
	for n := range c.Runs * len(c.planned) {
		slots <- struct{}{}
		select {
		case <-time.After(time.Until(nextStart)):
		case <-ctx.Done():
			return
		}
		if target == scenarios.Kafka {
			nextStart = time.Now().Add(kafkaStagger)
		}
		running.Go(func() {
			defer func() { <-slots }()
			c.runReal(ctx, target, job{n % len(c.planned), n/len(c.planned) + 1})
		})
	}
}

func (c *comparer) runReal(ctx context.Context, target string, j job) {
	run, outcome := c.play(ctx, target, j, 0)
	c.record(ctx, target, j, run, outcome)
	if target == c.reference && slices.Contains(c.Targets, scenarios.Sim) {
		twin, outcome := c.simulate(ctx, j, run)
		c.record(ctx, scenarios.Sim, j, twin, outcome)
	}
}

// simulate takes the first of the job's seeds whose victims have the roles that they had in the real run, or else the
// first of all. Which seed it takes does not depend on any verdict, anomaly or figure.
func (c *comparer) simulate(ctx context.Context, j job, twin Run) (Run, scenarios.Outcome) {
	for attempt := 0; attempt < seedsPerRun && twin.Error == "" && ctx.Err() == nil; attempt++ {
		if run, outcome := c.play(ctx, scenarios.Sim, j, attempt); run.Error != "" || slices.Equal(run.Roles, twin.Roles) {
			return run, outcome
		}
	}
	return c.play(ctx, scenarios.Sim, j, 0)
}

func (c *comparer) play(ctx context.Context, target string, j job, attempt int) (Run, scenarios.Outcome) {
	s := c.planned[j.scenario]
	run := Run{
		Number: j.number, Seed: s.Seed + uint64((j.number-1)*seedsPerRun+attempt),
		Folder: path.Join(scenarios.FolderName(s), fmt.Sprintf("%s-%d", target, j.number)), Kinds: []checkers.Kind{}, Roles: []string{},
	}
	options := c.on(target)
	options.Seed = run.Seed
	if c.Dir != "" {
		options.LogDir = filepath.Join(c.Dir, filepath.FromSlash(run.Folder))
	}
	outcome, err := scenarios.Run(ctx, s, options)
	if err != nil {
		run.Error = err.Error()
		return run, scenarios.Outcome{}
	}
	run.judged(outcome.Result)
	run.Roles = roles(outcome.History)
	return run, outcome
}

func (c *comparer) record(ctx context.Context, target string, j job, run Run, outcome scenarios.Outcome) {
	if interrupted := run.Error != "" && ctx.Err() != nil; interrupted {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	comparison := &c.result.Scenarios[j.scenario]
	comparison.on(target).add(run)
	comparison.Agreement = agreement(comparison.Targets)
	if simulated := comparison.on(scenarios.Sim); simulated != nil {
		comparison.UnavailableClose = unavailableClose(*simulated, *comparison.on(c.reference))
	}
	if c.Keep == nil {
		return
	}
	if err := c.Keep(c.result, run, outcome); err != nil {
		c.abort(err)
	}
}
