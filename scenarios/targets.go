package scenarios

import (
	"context"
	"errors"
	"os"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios/internal/launch"
	"github.com/brokerlab/brokerlab/scenarios/internal/stage"
)

// realTarget is a target that runs in real time.
type realTarget struct {
	// check says why a valid scenario cannot be played, and starts nothing.
	check func(*Scenario, Options) error
	play  func(context.Context, Scenario, Options) (*history.History, error)
}

var realTargets = map[string]realTarget{
	Local:    processesOf(localProgram),
	Kafka:    processesOf(kafkaProgram),
	External: {check: checkExternal, play: playExternal},
}

func processesOf(find func(Options) (launch.Program, error)) realTarget {
	return realTarget{
		check: func(s *Scenario, options Options) error {
			_, err := find(options)
			return errors.Join(stage.Check(*s, options.Target, stage.BeyondProcesses), err)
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
