package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/brokerlab/brokerlab/scenarios/internal/director"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/external"
	"github.com/brokerlab/brokerlab/scenarios/internal/fit"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// ErrUnfit marks an error of Run on External: the cluster lacks the brokers or the settings that the scenario asks
// for. Nothing was done to it.
var ErrUnfit = fit.ErrUnfit

func externalOptions(options Options) external.Options {
	own := options.External
	return external.Options{Bootstrap: own.Bootstrap, Security: own.Security, Commands: own.Commands, LogDir: options.LogDir, Notify: func(format string, args ...any) {
		fmt.Fprintf(cmp.Or(own.Notes, io.Discard), format+"\n", args...)
	}}
}

func checkExternal(s Scenario, options Options) error {
	return cmp.Or(externalOptions(options).Check(), fit.CheckPrefix(s, options.External.TopicPrefix))
}

// playExternal, however it ends, first undoes its faults and removes its topics and groups.
func playExternal(ctx context.Context, s Scenario, options Options) (outcome Outcome, err error) {
	access, prefix := externalOptions(options), fit.NewPrefix(options.External.TopicPrefix)
	owned, err := external.Connect(ctx, access)
	if err != nil {
		return outcome, err
	}
	defer owned.Close()
	if s, err = fit.Scenario(s, owned.Survey, prefix, access.Notify); err != nil {
		return outcome, fmt.Errorf("%w: %w", ErrUnfit, err)
	}
	access.Notify("The run's topics and groups begin with %s", prefix)
	var topics []string
	for _, t := range s.Topics {
		topics = append(topics, t.Name)
	}
	defer owned.Remove(topics, spec.ClusterSpec(s).Scope().Groups())
	release := func() {}
	err = owned.Lend(ctx, func(ctx context.Context, target cluster.Target) (err error) {
		outcome.History, release, err = playInRealTime(ctx, s, target, director.Code{})
		return err
	})
	release()
	return outcome, err
}
