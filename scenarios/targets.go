package scenarios

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/launch"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/scenarios/internal/stage"
)

// realTarget is a target that runs in real time.
type realTarget struct {
	// check says why a valid scenario cannot be played, and starts nothing.
	check func(*Scenario, Options) error
	play  func(context.Context, Scenario, Options) (*history.History, error)
	// notice says which of the settings the target ignores.
	notice func(Scenario) settings.Notice
}

var realTargets = map[string]realTarget{
	Local:    processesOf(localProgram, settings.CheckAccess, spec.Notice),
	Kafka:    processesOf(kafkaProgram, checkKafkaBounds, spec.ClientNotice),
	External: {check: checkExternal, play: playExternal, notice: spec.ClientNotice},
}

func processesOf(find func(Options) (launch.Program, error), checkConfig func(map[string]string) error, notice func(Scenario) settings.Notice) realTarget {
	return realTarget{
		notice: notice,
		check: func(s *Scenario, options Options) error {
			_, err := find(options)
			return errors.Join(stage.Check(*s, options.Target, stage.BeyondProcesses), checkConfig(s.Cluster.Config), err)
		},
		play: func(ctx context.Context, s Scenario, options Options) (*history.History, error) {
			program, err := find(options)
			if err != nil {
				return nil, err
			}
			return stage.Processes{Target: options.Target, Program: program, LogDir: options.LogDir}.Play(ctx, s)
		},
	}
}

func checkKafkaBounds(config map[string]string) error {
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
