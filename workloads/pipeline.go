package workloads

import (
	"errors"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
	"github.com/brokerlab/brokerlab/workloads/internal/group"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// A pipeline's sends are numbered from here, clear of its member's operations and its writer's.
const outputIDs = 2_000_000_000

// redoWait parts a round that failed from the poll that begins it again.
const redoWait = 100 * time.Millisecond

// PipelineSpec describes a member of a group that writes one record to To for each that it reads from From.
type PipelineSpec struct {
	From, To, Group string
	// ExactlyOnce commits each poll's output and offsets in one transaction. Without it, the offsets are committed
	// once the output has been acknowledged.
	ExactlyOnce bool
	// Processing is the time that each record takes.
	Processing time.Duration
	// Config has the settings of the consumer and of the producer. A setting that both have goes to both.
	// A pipeline always reads with read_committed, and never commits automatically.
	Config map[string]string
}

type pipelineState int

const (
	pipelineIdle pipelineState = iota
	pipelinePolling
	pipelineWorking
	pipelineCommitting
	pipelineLeaving
	pipelineClosed
)

// Pipeline goes in rounds: it polls, writes the output and commits. After a round that fails, it goes back to the
// group's committed offsets.
type Pipeline struct {
	env    Env
	spec   PipelineSpec
	group  *group.Member
	worker *worker
	writer *writer
	redo   *host.Alarm
	state  pipelineState
	// ending holds the positions, and who the member was, as the round's poll returned. A member that has since
	// lost its place must not commit under a newer identity.
	ending producer.Ending
	// committed is the positions of the last round, if it succeeded.
	committed []offsets.Offset
	// unsent is the inputs that have been worked on, and whose output waits for the writer.
	unsent     []history.Record
	sent       int64
	sendFailed bool
	closers    []func()
}

// CheckPipelineConfig returns an error for a setting that is unknown or invalid, or that a pipeline cannot honour.
func CheckPipelineConfig(config map[string]string, exactlyOnce bool) error {
	_, _, err := pipelineConfig(config, exactlyOnce, "")
	return err
}

func pipelineConfig(given map[string]string, exactlyOnce bool, name string) (group.Config, producer.Config, error) {
	reading := map[string]string{"isolation.level": "read_committed", "enable.auto.commit": "false"}
	writing := map[string]string{}
	for setting, value := range given {
		_, ofConsumer := settings.Consumer.Lookup(setting)
		_, ofProducer := settings.Producer.Lookup(setting)
		if ofProducer {
			writing[setting] = value
		}
		if ofConsumer || !ofProducer {
			reading[setting] = value
		}
	}
	in, err := consumerConfig(reading)
	if err != nil {
		return in, producer.Config{}, err
	}
	if in.AutoCommit {
		return in, producer.Config{}, errors.New("enable.auto.commit: a pipeline commits by itself, after its output")
	}
	if reading["isolation.level"] != "read_committed" {
		return in, producer.Config{}, errors.New("isolation.level: a pipeline reads with read_committed")
	}
	out, err := writerConfig(writing, exactlyOnce, name)
	return in, out, err
}

// StartPipeline starts a pipeline.
func StartPipeline(env Env, spec PipelineSpec) (*Pipeline, error) {
	in, out, err := pipelineConfig(spec.Config, spec.ExactlyOnce, env.Name)
	if err != nil {
		return nil, err
	}
	if spec.From == "" || spec.To == "" || spec.Group == "" || spec.From == spec.To {
		return nil, errors.New("a pipeline needs a group and two different topics")
	}
	p := &Pipeline{env: env, spec: spec}
	env.locate(&in.Config.Config)
	p.group = joinGroup(&p.env, spec.Group, []string{spec.From}, in)
	p.worker = newWorker(env.Host, spec.Processing, p.transform, p.proceed)
	p.writer = newWriter(&p.env, out, producer.Hooks{Done: p.settle, Unblocked: p.proceed})
	p.redo = host.NewAlarm(env.Host, p.proceed)
	p.proceed()
	return p, nil
}

// Close finishes the round in hand, and leaves the group.
func (p *Pipeline) Close(done func()) {
	p.closers = append(p.closers, done)
	switch p.state {
	case pipelineClosed:
		p.env.Host.After(0, done)
	case pipelinePolling:
		p.group.EndPoll()
	default:
		p.proceed()
	}
}

// proceed goes on with the loop as far as it can.
func (p *Pipeline) proceed() {
	switch {
	case p.state == pipelineIdle && len(p.closers) > 0:
		p.leave()
	case p.state == pipelineIdle && !p.writer.blocked() && !p.redo.IsSet():
		p.state = pipelinePolling
		p.group.Poll(p.work)
	case p.state == pipelineWorking:
		p.sendOutput()
		if p.worker.backlog == 0 && len(p.unsent) == 0 && !p.writer.blocked() {
			p.commit()
		}
	}
}

func (p *Pipeline) work(fetched []consumer.Fetched) {
	p.state = pipelineIdle
	// A position can move without records: past markers, or past what retention has deleted.
	if positions := p.group.Positions(); len(fetched) > 0 || len(positions) > 0 && !slices.Equal(positions, p.committed) {
		p.state, p.sendFailed = pipelineWorking, false
		p.ending = producer.Ending{Group: p.spec.Group, Member: p.group.Identity(), Offsets: positions}
	}
	for _, f := range fetched {
		entry := pollEntry(f)
		p.group.Record(entry)
		p.worker.add(f.Topic, f.Partition, entry.Records)
	}
	p.proceed()
}

func (p *Pipeline) transform(work history.Entry) {
	p.group.Record(work)
	p.unsent = append(p.unsent, work.Records...)
}

func (p *Pipeline) sendOutput() {
	for len(p.unsent) > 0 && !p.writer.blocked() {
		input := p.unsent[0]
		p.unsent = p.unsent[1:]
		p.sent++
		r := producer.Record{
			Topic: p.spec.To, Partition: producer.AnyPartition, Value: p.env.appendValue(nil, p.sent, 0), Tag: outputIDs + p.sent,
		}
		if input.Key != "" {
			r.Key = []byte(input.Key)
		}
		p.writer.send(r, input.ID)
	}
}

func (p *Pipeline) settle(tag int64, r producer.Result) {
	p.env.recordResult(tag, r)
	p.sendFailed = p.sendFailed || r.Err != nil
}

func (p *Pipeline) commit() {
	p.state = pipelineCommitting
	if p.spec.ExactlyOnce {
		p.writer.end(p.ending, p.endRound)
		return
	}
	p.writer.producer.Flush(func() {
		if p.sendFailed {
			p.endRound(false)
			return
		}
		p.group.Commit(func(err error) { p.endRound(err == nil) })
	})
}

func (p *Pipeline) endRound(committed bool) {
	p.state, p.committed = pipelineIdle, p.ending.Offsets
	if !committed {
		p.committed = nil
		p.group.Rewind()
		p.redo.Set(redoWait)
	}
	p.proceed()
}

func (p *Pipeline) leave() {
	p.state = pipelineLeaving
	p.redo.Stop()
	p.writer.close()
	p.group.Close(func() {
		p.state = pipelineClosed
		for _, done := range p.closers {
			done()
		}
	})
}
