package scenarios

import (
	"context"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios/internal/external"
)

// ErrUnfit marks an error of Run on External: the cluster lacks the brokers or the settings that the scenario asks
// for. Nothing was done to it.
var ErrUnfit = external.ErrUnfit

func externalOptions(options Options) external.Options {
	cluster := options.External
	return external.Options{
		Bootstrap: cluster.Bootstrap, Prefix: cluster.TopicPrefix, Commands: cluster.Commands, Notes: cluster.Notes, LogDir: options.LogDir,
	}
}

func checkExternal(s *Scenario, options Options) error {
	return external.Check(*s, externalOptions(options))
}

func playExternal(ctx context.Context, s Scenario, options Options) (*history.History, error) {
	return external.Play(ctx, s, externalOptions(options))
}
