package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/cluster/processes"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func processesOf(find func(Options) (launch.Program, error), checkConfig func(Config) error, notice func(Scenario) settings.Notice) target {
	return target{
		abilities: func(o Options) cluster.Abilities { return processes.Abilities(o.Target) },
		notice:    notice,
		check: func(s Scenario, options Options) error {
			_, err := find(options)
			nodes := spec.ClusterSpec(s)
			var unfit error
			for _, server := range nodes.Servers() {
				unfit = cmp.Or(unfit, checkConfig(nodes.ConfigOf(server.Name)))
			}
			return errors.Join(unfit, err)
		},
		play: func(ctx context.Context, s Scenario, options Options) (Outcome, error) {
			program, err := find(options)
			if err != nil {
				return Outcome{}, err
			}
			return playOnProcesses(ctx, s, processes.Options{Name: options.Target, Program: program, LogDir: options.LogDir}, options.Program)
		},
	}
}

func playOnProcesses(ctx context.Context, s Scenario, options processes.Options, service Program) (Outcome, error) {
	options.Spec, options.Latency = spec.ClusterSpec(s), s.Network.Latency
	options.Added = options.Spec.AddedBrokers(s.Faults)
	target, err := processes.New(ctx, options)
	if err != nil {
		return Outcome{}, err
	}
	h, err := playAndClose(ctx, s, target, service, target.Close)
	if unknownCallers := target.UnknownCallers(); err == nil && len(unknownCallers) > 0 {
		text := fmt.Sprintf("the proxy could not place the callers %q, so each fault on their listener's links met them", unknownCallers)
		h.AddEvent(event.Warning{Text: text})
	}
	return Outcome{History: h}, err
}

func checkKafkaBounds(config Config) error {
	if lines := settings.Broker.Notice(config).KafkaWouldNeed; len(lines) > 0 {
		return fmt.Errorf("target kafka would not start unless cluster.config also had %s", strings.Join(lines, ", "))
	}
	return nil
}

func localProgram(options Options) (launch.Program, error) {
	if options.Binary != "" {
		return launch.Brokerlab(options.Binary), nil
	}
	binary, err := os.Executable()
	return launch.Brokerlab(binary), err
}

func kafkaProgram(options Options) (launch.Program, error) {
	if options.KafkaHome == "" {
		return launch.Program{}, errors.New("target kafka needs --kafka-home: a release of Apache Kafka, or a folder of its jars")
	}
	return launch.LightKafka(options.KafkaHome)
}
