package scenarios

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/cluster/loopback"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/external"
	"github.com/brokerlab/brokerlab/cluster/simulated"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// target is a place where a scenario can run.
type target struct {
	abilities func(Options) cluster.Abilities
	// check says why the options or the settings do not do. It starts nothing.
	check func(Scenario, Options) error
	// notice says which of the settings the target ignores.
	notice func(Scenario) settings.Notice
	play   func(context.Context, Scenario, Options) (Outcome, error)
}

var targets = map[string]target{
	Sim: {
		abilities: func(Options) cluster.Abilities { return simulated.Abilities },
		check:     func(Scenario, Options) error { return nil },
		notice:    spec.Notice, play: simulate,
	},
	Local: processesOf(localProgram, settings.CheckAccess, spec.Notice),
	Kafka: processesOf(kafkaProgram, checkKafkaBounds, spec.ClientNotice),
	InProcess: {
		abilities: func(Options) cluster.Abilities { return loopback.RunAbilities },
		check:     func(s Scenario, _ Options) error { return spec.ClusterSpec(s).CheckConfig(false) },
		notice:    spec.Notice, play: playInProcess,
	},
	External: {
		abilities: func(o Options) cluster.Abilities { return external.Commands(o.External.Commands).Abilities() },
		check:     checkExternal, notice: spec.ClientNotice, play: playExternal,
	},
}

// CheckTarget refuses a target that Run would.
func CheckTarget(name string) error {
	if _, known := targets[name]; !known {
		return fmt.Errorf("unknown target %.60q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(targets))))
	}
	return nil
}

// CanInject says why Run would refuse a valid scenario: it names the faults, triggers and options that the target
// has not declared. It starts nothing.
func CanInject(s *Scenario, options Options) error {
	options.Target = options.target()
	if err := CheckTarget(options.Target); err != nil {
		return err
	}
	target, full := targets[options.Target], spec.WithDefaults(*s)
	can := target.abilities(options)
	problems := []error{target.check(full, options), checkProgram(full, options.Program)}
	for _, use := range featuresOf(full, options) {
		if use.used && can.Features&use.feature == 0 {
			problems = append(problems, fmt.Errorf("target %s cannot %s", can.Name, use.refusal))
		}
	}
	for i, plan := range spec.Plans(full) {
		if refusal, ok := errors.AsType[*fault.Error](can.Check(plan)); ok {
			problems = append(problems, fmt.Errorf("faults.%d: %w", i, refusal))
		}
	}
	return errors.Join(problems...)
}

type featureUse struct {
	feature cluster.Feature
	used    bool
	refusal string
}

func featuresOf(s Scenario, options Options) []featureUse {
	const notBuilt = ", since the lab does not build the cluster; leave it out"
	const ownPace = ", since its nodes take as long as they take; leave it out"
	start, recovery, request := s.Cluster.Costs()
	transactional := slices.ContainsFunc(s.Producers, func(p Producer) bool { return p.Transaction != nil })
	return []featureUse{
		{cluster.Tracing, options.Trace != nil, "print a trace; only sim can"},
		{cluster.Sidecars, options.Program.isLive(), "run a service's command; use the target in-process, local or kafka"},
		{cluster.Guests, options.Program.Guest != nil, "run a guest; only sim can, so build the program and give its command"},
		{cluster.BugSwitches, len(s.Cluster.Bugs) > 0, "switch on cluster.bugs: only the simulator's brokers have them"},
		{cluster.Bandwidth, s.Network.Bandwidth != 0, "limit network.bandwidth: only the simulator's links have one"},
		{cluster.Bandwidth, s.Network.BetweenZones.Bandwidth != 0, "limit network.between-zones.bandwidth: only the simulator's links have one"},
		{cluster.StartTimes, start > 0, "honour cluster.start-time" + ownPace},
		{cluster.Costs, recovery != RecoveryTime{}, "honour cluster.recovery-time" + ownPace},
		{cluster.Costs, request > 0, "honour cluster.request-time" + ownPace},
		{cluster.OwnNodes, len(s.Cluster.Zones.Names) > 0, "honour cluster.zones" + notBuilt},
		{cluster.Transactions, len(s.Pipelines) > 0, "run pipelines; use the target sim, local or kafka"},
		{cluster.Transactions, transactional, "run producers.transaction; use the target sim, local or kafka"},
		{cluster.OwnNodes, s.Cluster.Secure, "honour cluster.secure" + notBuilt + ", and give --command-config"},
		{cluster.OwnNodes, len(s.ACLs)+len(s.Quotas) > 0, "honour acls and quotas" + notBuilt},
		{cluster.Sidecars, s.Cluster.Secure && options.Program.Guest != nil, "give a guest TLS; leave out cluster.secure, or build the program and give its command"},
		{cluster.OwnNodes, s.Cluster.Controllers > 0, "honour cluster.controllers" + notBuilt},
		{cluster.OwnNodes, len(s.Cluster.Nodes) > 0, "honour cluster.nodes" + notBuilt},
		{cluster.OwnNodes, s.Network != Network{}, "honour network" + notBuilt},
		{cluster.OwnNodes, s.Disk != Disk{}, "honour disk" + notBuilt},
		{cluster.OwnNodes, s.Heal == spec.HealMajority, "honour heal: majority" + notBuilt},
		{cluster.OwnNodes, len(spec.ClusterSpec(s).AddedBrokers(s.Faults)) > 0, "add a broker" + notBuilt},
	}
}

// playInRealTime returns once the run has ended. The caller must then close the target, and after that call release.
func playInRealTime(ctx context.Context, s Scenario, target cluster.Target, service director.Code) (h *history.History, release func(), err error) {
	type ending struct {
		history *history.History
		err     error
	}
	ended := make(chan ending, 2) // The director may end with an error just after it has handed over a history.
	release = director.Start(s, target, director.Hooks{Service: service}, func(h *history.History, err error) { ended <- ending{h, err} }).Release
	select {
	case end := <-ended:
		return end.history, release, end.err
	case <-ctx.Done():
		return nil, release, context.Cause(ctx)
	}
}

// playAndClose plays on a target that the lab has made, and leaves nothing of it or of the service.
func playAndClose(ctx context.Context, s Scenario, target cluster.Target, program Program, closeTarget func() error) (*history.History, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	code, endService, err := program.prepare(ctx)
	if err != nil {
		return nil, errors.Join(err, closeTarget())
	}
	h, release, err := playInRealTime(ctx, s, target, code)
	defer release()
	cancel()
	return h, errors.Join(err, closeTarget(), endService())
}

func playInProcess(ctx context.Context, s Scenario, options Options) (outcome Outcome, err error) {
	target, err := loopback.NewTarget(spec.ClusterSpec(s))
	if err != nil {
		return outcome, err
	}
	outcome.History, err = playAndClose(ctx, s, target, options.Program, func() error {
		target.Close()
		return nil
	})
	return outcome, err
}
