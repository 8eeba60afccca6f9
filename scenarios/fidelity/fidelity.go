// Package fidelity runs scenarios in the simulator, on brokerlab processes and on Apache Kafka, and compares what the
// checkers found on each. docs/internals/fidelity.md gives the method.
package fidelity

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/internal/parallel"
)

type comparer struct {
	Options
	planned []*scenarios.Scenario
	abort   context.CancelCauseFunc

	mu     sync.Mutex
	result Result
}

// job is one run of the scenario at an index of planned.
type job struct {
	target           string
	scenario, number int
}

// Compare runs every scenario that all the targets can inject, and lists the others. The targets take turns, so that
// none disturbs another, and the simulator comes last. If ctx ends, the result holds the runs that had finished, beside the error.
func Compare(ctx context.Context, options Options) (Result, error) {
	if err := options.Validate(); err != nil {
		return Result{}, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	planned, result := options.plan()
	c := &comparer{Options: options, planned: planned, abort: abort, result: result}
	for _, target := range options.Targets {
		if target != scenarios.Sim {
			c.runAll(ctx, c.jobsLeft(ctx, target))
		}
	}
	if slices.Contains(options.Targets, scenarios.Sim) {
		for i := range planned {
			c.simulate(ctx, i)
		}
	}
	return c.result, context.Cause(ctx)
}

// jobsLeft takes up the runs that were saved, and lists the rest. Every scenario has its first run before any has its second.
func (c *comparer) jobsLeft(ctx context.Context, target string) (left []job) {
	for n := range MaxRuns * len(c.planned) {
		j := job{target, n % len(c.planned), n/len(c.planned) + 1}
		switch outcome, found, err := c.saved(j); {
		case err != nil:
			c.abort(err)
		case found:
			c.record(ctx, j, c.runOf(j).judged(outcome), scenarios.Outcome{})
		case j.number <= c.Runs:
			left = append(left, j)
		}
	}
	return left
}

func (c *comparer) runAll(ctx context.Context, jobs []job) {
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, c.Parallel)
	for _, j := range jobs {
		if slots <- struct{}{}; ctx.Err() != nil {
			return
		}
		running.Go(func() {
			defer func() { <-slots }()
			run, outcome := c.play(ctx, j)
			c.record(ctx, j, run, outcome)
		})
	}
}

func (c *comparer) simulate(ctx context.Context, scenario int) {
	runs := make([]Run, c.Seeds)
	if parallel.Each(ctx, c.Seeds, func(ctx context.Context, i int) error {
		runs[i], _ = c.play(ctx, job{scenarios.Sim, scenario, i + 1})
		return ctx.Err()
	}, func() {}) != nil {
		return
	}
	c.result.Scenarios[scenario].add(scenarios.Sim, c.result.Reference, runs...)
	c.keep(Run{}, scenarios.Outcome{})
}

func (c *comparer) runOf(j job) Run {
	s := c.planned[j.scenario]
	run := Run{Number: j.number, Seed: s.Seed + uint64(j.number-1)}
	if j.target != scenarios.Sim {
		run.Folder = path.Join(scenarios.FolderName(s), fmt.Sprintf("%s-%d", j.target, j.number))
	}
	return run
}

func (c *comparer) folderOf(j job) string {
	return filepath.Join(c.Dir, filepath.FromSlash(c.runOf(j).Folder))
}

func (c *comparer) play(ctx context.Context, j job) (Run, scenarios.Outcome) {
	run, options := c.runOf(j), c.on(j.target)
	options.Seed = run.Seed
	if c.Dir != "" && run.Folder != "" {
		options.LogDir = c.folderOf(j)
	}
	outcome, err := scenarios.Run(ctx, c.planned[j.scenario], options)
	if err != nil {
		run.Error = err.Error()
		return run, scenarios.Outcome{}
	}
	return run.judged(outcome), outcome
}

func (c *comparer) record(ctx context.Context, j job, run Run, outcome scenarios.Outcome) {
	if interrupted := run.Error != "" && ctx.Err() != nil; interrupted {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.result.Scenarios[j.scenario].add(j.target, c.result.Reference, run)
	if c.keep(run, outcome) && outcome.History != nil {
		if err := c.markSaved(j); err != nil {
			c.abort(err)
		}
	}
}

func (c *comparer) keep(run Run, outcome scenarios.Outcome) bool {
	if c.Keep == nil {
		return false
	}
	err := c.Keep(c.result, run, outcome)
	if err != nil {
		c.abort(err)
	}
	return err == nil
}
