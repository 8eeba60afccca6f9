package draw

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// transactionalPercent is the share of seeds that have transactions or a pipeline, though their aim needs none.
const transactionalPercent = 15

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

// transactors names each entry whose clients write in transactions. Which member of a pipeline has work is not known.
func (n *nemesis) transactors() (names []string) {
	for _, p := range n.scenario.Producers {
		if p.Transaction != nil {
			names = append(names, p.Name)
		}
	}
	for _, p := range n.scenario.Pipelines {
		if p.Guarantee == spec.ExactlyOnce {
			names = append(names, p.Name)
		}
	}
	return names
}

func (n *nemesis) transactor() string { return oneOf(n.dice, n.transactors()...) }

// transactionCoordinator is sure to be the right one only if the state has one partition.
func (n *nemesis) transactionCoordinator() string {
	return "leader(" + placement.TransactionsTopic + "/0)"
}

// transactionRequests picks one step of a transaction, and the nodes that ask for it.
func (n *nemesis) transactionRequests(verb string) spec.Fault {
	client := n.transactor()
	choices := []request{
		{api: "EndTxn", who: client}, {api: "EndTxn", who: client}, {api: "Produce", who: client},
		{api: "InitProducerId", who: client, cause: transactorRestarts},
		{api: "AddPartitionsToTxn", who: "brokers"}, {api: "WriteTxnMarkers", who: "brokers"}, {api: "WriteTxnMarkers", who: "brokers"},
	}
	for _, p := range n.scenario.Pipelines {
		if p.Guarantee == spec.ExactlyOnce {
			choices = append(choices, request{api: "TxnOffsetCommit", who: p.Name}, request{api: "TxnOffsetCommit", who: p.Name})
		}
	}
	return n.onRequests(verb, oneOf(n.dice, choices...))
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
	return do(oneOf(n.dice, fault.Kill, fault.Pause, fault.Pause, fault.Isolate), n.transactor()+oneOf(n.dice, "", "-1"))
}
