package director

import (
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/workloads"
)

// withTransactionalID adds the id that a transactional client goes by, for a history's header.
func withTransactionalID(name string, given spec.Config) spec.Config {
	config := spec.Config{}
	maps.Copy(config, given)
	config["transactional.id"] = workloads.TransactionalID(given, name)
	return config
}

func (d *director) bootPipeline(env workloads.Env, p spec.Pipeline) (stop func()) {
	config, exactlyOnce := d.consumerConfig(env.Name, p.Config), p.Guarantee == spec.ExactlyOnce
	c := &client{Client: history.Client{
		Name: env.Name, Role: history.RoleConsumer, Topic: p.From, Config: effectiveConfig(env.Name, config),
		Zone: d.nodes.ZoneOf(env.Name), Group: p.Group, Output: p.To, ExactlyOnce: exactlyOnce,
	}}
	c.Config["enable.auto.commit"], c.Config["isolation.level"] = "false", "read_committed"
	if exactlyOnce {
		c.Config = withTransactionalID(env.Name, c.Config)
	}
	var err error
	c.pipeline, err = workloads.StartPipeline(env, workloads.PipelineSpec{
		From: p.From, To: p.To, Group: p.Group, ExactlyOnce: exactlyOnce, Processing: p.Processing, Config: config,
	})
	d.machine.Post(func() { d.enrol(c, err) })
	return func() {
		c.stopping = true
		c.pipeline.Close(func() { env.Host.Exit(nil) })
	}
}

func (d *director) isPipelineGroup(g workloads.Group) bool {
	return slices.ContainsFunc(d.scenario.Pipelines, func(p spec.Pipeline) bool { return p.Group == g.Name })
}

func (d *director) isOutput(t history.Topic) bool {
	return slices.ContainsFunc(d.scenario.Pipelines, func(p spec.Pipeline) bool { return p.To == t.Name })
}

// drainPipelines ends a run in two rounds, since an output topic can take its sentinels only once the pipelines have
// worked through their input and closed.
func (d *director) drainPipelines(patience time.Duration) {
	inputs := slices.DeleteFunc(d.topics(), d.isOutput)
	outputs := slices.DeleteFunc(d.topics(), func(t history.Topic) bool { return !d.isOutput(t) })
	groups := slices.DeleteFunc(d.groups(), func(g workloads.Group) bool { return !d.isPipelineGroup(g) })
	workloads.WriteSentinels(d.sentinelEnv(), inputs, patience, func(read []workloads.End) {
		// Each round is a new incarnation of the lab's client, so that their operations share no id.
		workloads.FinalRead(d.sentinelEnv, read, patience, func() {
			workloads.DrainGroups(d.sentinelEnv(), groups, read, patience, func() {
				d.closePipelines(patience, func() {
					workloads.WriteSentinels(d.sentinelEnv(), outputs, patience, func(unread []workloads.End) { d.drain(read, unread, patience) })
				})
			})
		})
	})
}

func (d *director) closePipelines(patience time.Duration, then func()) {
	deadline := d.target.Clock() + patience
	d.finishOrKill((*client).isPipeline, func(c *client, done func()) { c.pipeline.Close(done) }, func() time.Duration { return deadline }, then)
}
