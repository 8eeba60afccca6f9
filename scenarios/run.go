package scenarios

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/scenarios/internal/trace"
)

// The targets that a scenario can run on.
const (
	// Sim is the simulator.
	Sim = "sim"
	// Local is brokerlab processes on loopback.
	Local = "local"
	// Kafka is Apache Kafka processes on loopback.
	Kafka = "kafka"
	// InProcess is brokers inside this process, on loopback. It is the default for a service that runs in real time.
	InProcess = "in-process"
	// External is a cluster that the user runs.
	External = "external"
)

// Options says how to run a scenario.
type Options struct {
	// Seed, unless it is 0, takes the place of the scenario's.
	Seed uint64
	// Target is Sim by default, or InProcess if the Program is a command or a function.
	Target string
	// Program is the code of the scenario's service.
	Program Program
	// Trace, unless it is nil, has the run printed as it goes. Only Sim can do that.
	Trace *Trace
	// Binary is the brokerlab program that Local runs. By default it is the running program.
	Binary string
	// KafkaHome is the release folder, or the folder of jars, that Kafka runs from.
	KafkaHome string
	// LogDir is where Local and Kafka keep each node's log, as NAME.log. If it is empty, no log is kept.
	LogDir string
	// External is the cluster of the target of that name.
	External ExternalCluster
}

func (o Options) target() string {
	if o.Program.isLive() {
		return cmp.Or(o.Target, InProcess)
	}
	return cmp.Or(o.Target, Sim)
}

// ExternalCluster is a cluster that the user runs, and the user's ways to act on it.
type ExternalCluster struct {
	Bootstrap []string
	// Security is how the lab's clients connect. It is nil for plain text.
	Security *security.Client
	// TopicPrefix, "brokerlab-" by default, begins the name of every topic and group that a run creates. A random
	// part follows it.
	TopicPrefix string
	// Commands holds the user's command for each VERB and undo-VERB.
	Commands map[string]string
	// Notes, unless it is nil, is told what the run does otherwise than the scenario says, and what it leaves behind.
	Notes io.Writer
}

// Trace says where to print every request, answer, event and fault of a simulated run, and which to leave out.
type Trace = trace.Options

// Outcome is a run and its judgement.
type Outcome struct {
	Result  checkers.Result
	History *history.History
	// Reached names the rare paths of the broker that the run took, in alphabetical order.
	Reached []string
	// Events is how many steps the simulator took: turns, arrivals of packets, and stretches of background jobs.
	Events uint64
}

// Run plays a scenario and checks its history. A verdict of fail is no error: an error means that the scenario is
// invalid, could not start, or was cancelled. Run does not change s, and any number of runs may go on at once.
func Run(ctx context.Context, s *Scenario, options Options) (Outcome, error) {
	began := time.Now()
	if err := Validate(s); err != nil {
		return Outcome{}, err
	}
	if err := CanInject(s, options); err != nil {
		return Outcome{}, err
	}
	seeded := spec.WithDefaults(*s)
	seeded.Seed, options.Target = cmp.Or(options.Seed, s.Seed), options.target()
	target := targets[options.Target]
	outcome, err := target.play(ctx, seeded, options)
	if err != nil {
		return Outcome{}, err
	}
	outcome.History.Header.Notice = target.notice(seeded)
	played := outcome.Result
	outcome.Result = checkers.Check(outcome.History)
	outcome.Result.TraceHash, outcome.Result.SimulatedSeconds = played.TraceHash, played.SimulatedSeconds
	outcome.Result.WallSeconds = time.Since(began).Seconds()
	return outcome, nil
}
