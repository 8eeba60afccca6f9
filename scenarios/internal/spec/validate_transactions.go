package spec

import (
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads"
)

func (v *validator) transaction(p path, producer Producer) {
	t := producer.Transaction
	if t == nil {
		if _, ok := producer.Config["transactional.id"]; ok {
			v.refuse(p.to("config").to("transactional.id"), "transactional.id needs a \"transaction\", such as \"transaction: {records: 10}\"")
		}
		return
	}
	within(v, p.to("transaction").to("records"), t.Records, 1, maxRecords)
	if !(0 <= t.Aborts && t.Aborts <= 1) {
		v.refuse(p.to("transaction").to("aborts"), "aborts must be a share from 0 to 1, such as 0.1, not %v", t.Aborts)
	}
	if t.ID != "" && !isName(t.ID, 249) {
		v.refuse(p.to("transaction").to("id"), "%.60q cannot be an id: use up to 249 letters, digits, dots and dashes", t.ID)
	}
	switch values := settings.Producer.Values(producer.Config); {
	case !values.Bool("enable.idempotence"):
		v.refuse(p.to("config").to("enable.idempotence"), "a transaction needs enable.idempotence=true")
	case values.String("acks") == "0" || values.String("acks") == "1":
		v.refuse(p.to("config").to("acks"), "a transaction needs acks=all")
	case values.Int("retries") == 0:
		v.refuse(p.to("config").to("retries"), "a transaction needs retries above 0")
	}
}

func (v *validator) pipelines() {
	for i, pipeline := range v.Pipelines {
		p := path{"pipelines"}.index(i)
		v.clientName(p.to("name"), pipeline.Name)
		within(v, p.to("count"), pipeline.Count, 1, maxClients)
		within(v, p.to("processing"), pipeline.Processing, 0, maxLatency)
		if pipeline.Guarantee != AtLeastOnce && pipeline.Guarantee != ExactlyOnce {
			v.refuse(p.to("guarantee"), "guarantee must be %s or %s, not %.60q", AtLeastOnce, ExactlyOnce, pipeline.Guarantee)
		}
		if v.pipelineTopic(p, "from", pipeline.From) && v.pipelineTopic(p, "to", pipeline.To) {
			v.route(p, pipeline, v.Pipelines[:i])
		}
		shares := func(c Consumer) bool { return c.Group == pipeline.Group }
		if !isName(pipeline.Group, 249) {
			v.refuse(p.to("group"), "%.60q cannot name a group: use up to 249 letters, digits, dots and dashes", pipeline.Group)
		} else if slices.ContainsFunc(Readers(v.Scenario)[:len(v.Consumers)+i], shares) {
			v.refuse(p.to("group"), "the group %q has other members; give each pipeline a group of its own", pipeline.Group)
		}
		ofProducer, others := settings.Producer.Known(pipeline.Config), maps.Clone(pipeline.Config)
		maps.DeleteFunc(others, func(name, _ string) bool {
			_, ok := ofProducer[name]
			return ok
		})
		if v.config(p, settings.Producer, ofProducer) && v.config(p, settings.Consumer, others) {
			v.check(p.to("config"), workloads.CheckPipelineConfig(pipeline.Config, pipeline.Guarantee == ExactlyOnce))
		}
	}
}

func (v *validator) pipelineTopic(p path, key, topic string) (exists bool) {
	if topic == "" {
		v.refuse(p, "a pipeline needs a topic as its %q%s", key, v.topicHint(""))
		return false
	}
	return v.knownTopic(p.to(key), topic)
}

// route keeps pipelines apart, so that each output has one input, and a run can drain them all at once.
func (v *validator) route(p path, pipeline Pipeline, earlier []Pipeline) {
	switch {
	case slices.ContainsFunc(v.Pipelines, func(other Pipeline) bool { return other.From == pipeline.To }):
		v.refuse(p.to("to"), "a pipeline reads %q, so none may write it; use another topic", pipeline.To)
	case slices.ContainsFunc(earlier, func(other Pipeline) bool { return other.To == pipeline.To }):
		v.refuse(p.to("to"), "another pipeline writes %q; use another topic", pipeline.To)
	}
}
