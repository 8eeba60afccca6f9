package draw

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// transactionalPercent is the share of seeds that have transactions or a pipeline.
const transactionalPercent = 25

const outputName = "invoices"

// addTransactions gives a drawn scenario a transactional producer, a pipeline, or both.
func (d dice) addTransactions(s *spec.Scenario, session time.Duration) {
	maps.Copy(s.Cluster.Config, spec.Config{
		"transaction.version":                  oneOf(d, "1", "2", "2"),
		"transaction.state.log.num.partitions": fmt.Sprint(d.between(1, 2)),

		"transaction.abort.timed.out.transaction.cleanup.interval.ms": millis(session / 2),
	})
	timeout := millis(oneOf(d, session, 3*session, 6*session))
	hasPipeline := d.chance(50)
	if !hasPipeline || d.chance(40) {
		p := &s.Producers[0]
		p.Transaction = &spec.Transaction{Records: oneOf(d, 1, 3, 3, 8), Aborts: oneOf(d, 0, 0.2, 0.5)}
		p.Config["transaction.timeout.ms"] = timeout
		delete(p.Config, "enable.idempotence")
		delete(p.Config, "acks")
		if len(s.Consumers) == 0 {
			s.Consumers = []spec.Consumer{{Name: "audit", Config: consumerConfig(session)}}
		}
	}
	for _, c := range s.Consumers {
		if d.chance(80) {
			c.Config["isolation.level"] = "read_committed"
		}
	}
	if hasPipeline {
		d.addPipeline(s, session, timeout)
	}
}

// addPipeline puts a pipeline in the place of any group, since each sets the cluster's timeouts for its members.
func (d dice) addPipeline(s *spec.Scenario, session time.Duration, transactionTimeout string) {
	s.Consumers = slices.DeleteFunc(s.Consumers, func(c spec.Consumer) bool { return c.Group != "" })
	for i := range s.Consumers {
		s.Consumers[i].Topic = oneOf(d, topicName, outputName)
	}
	for i := range s.Producers {
		s.Producers[i].Topic = topicName
	}
	s.Topics = append(s.Topics, spec.Topic{Name: outputName, Partitions: d.between(1, 2), Replication: s.Topics[0].Replication})
	members := d.group(&s.Cluster, session)
	p := spec.Pipeline{
		Name: members.Name, Count: members.Count, From: topicName, To: outputName, Processing: members.Processing, Config: members.Config,
		Guarantee: oneOf(d, spec.AtLeastOnce, spec.ExactlyOnce, spec.ExactlyOnce, spec.ExactlyOnce),
	}
	for _, name := range []string{"enable.auto.commit", "auto.commit.interval.ms", "auto.offset.reset"} {
		delete(p.Config, name)
	}
	// A round that outlasts its transaction or its poll interval is undone and begun again for ever, on Kafka too.
	if p.Processing > 0 && p.Config["max.poll.records"] != "5" {
		p.Config["max.poll.records"] = fmt.Sprint(int(session / 2 / p.Processing))
	}
	p.Config["delivery.timeout.ms"], p.Config["max.block.ms"] = millis(oneOf(d, 4*session, 10*time.Second)), "2000"
	if p.Guarantee == spec.ExactlyOnce {
		p.Config["transaction.timeout.ms"] = transactionTimeout
	}
	s.Pipelines = []spec.Pipeline{p}
}

// transactors names every client that writes in transactions.
func (n *nemesis) transactors() []string {
	var names []string
	add := func(name string, count int) {
		for i := range count {
			names = append(names, fmt.Sprintf("%s-%d", name, i+1))
		}
	}
	for _, p := range n.scenario.Producers {
		if p.Transaction != nil {
			add(p.Name, p.Count)
		}
	}
	for _, p := range n.scenario.Pipelines {
		if p.Guarantee == spec.ExactlyOnce {
			add(p.Name, p.Count)
		}
	}
	return names
}

// transactionRequests picks one step of a transaction, and the nodes that ask for it.
func (n *nemesis) transactionRequests(verb string) spec.Fault {
	client := oneOf(n.dice, n.transactors()...)
	choices := [][2]string{
		{"EndTxn", client}, {"EndTxn", client}, {"Produce", client}, {"InitProducerId", client},
		{"AddPartitionsToTxn", "brokers"}, {"WriteTxnMarkers", "brokers"}, {"WriteTxnMarkers", "brokers"},
	}
	if len(n.scenario.Pipelines) > 0 {
		choices = append(choices, [2]string{"TxnOffsetCommit", client}, [2]string{"TxnOffsetCommit", client})
	}
	choice := oneOf(n.dice, choices...)
	f := do(verb, choice[1])
	f.API, f.Count, f.OneWay = choice[0], oneOf(n.dice, 0, 1, 1, 3), choice[1] != "brokers"
	return f
}

func (n *nemesis) holdTransaction() spec.Fault {
	f := n.transactionRequests(fault.Delay)
	f.By = n.span(n.session/2, 5*n.session)
	return f
}

func (n *nemesis) dropTransactionResponses() spec.Fault {
	return n.transactionRequests(fault.DropResponse)
}

func (n *nemesis) hitTransactor() spec.Fault {
	return do(oneOf(n.dice, fault.Kill, fault.Pause, fault.Pause, fault.Isolate), oneOf(n.dice, n.transactors()...))
}
