package facts

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
)

// Transaction is one transaction, as its producer saw it.
type Transaction struct {
	history.Life
	Number int64
	// Began is the time of its first operation.
	Began time.Duration
	// Sends, Commits of offsets and Ends are in order of their invokes.
	Sends         []*Send
	Commits, Ends []*Request
	// Previous and Next are its neighbours in the same life of its client, or nil.
	Previous, Next *Transaction
}

// Outcome is OK if the producer was told that the transaction committed, Fail if it cannot have, and else Unknown.
func (t *Transaction) Outcome() history.Type {
	outcome, aborted := history.Fail, false
	for _, end := range t.Ends {
		switch answer := end.Outcome(); {
		case end.Invoke.Abort:
			aborted = aborted || answer == history.OK
		case answer == history.OK:
			return history.OK
		case answer == history.Unknown:
			outcome = history.Unknown
		}
	}
	if aborted {
		return history.Fail
	}
	return outcome
}

// OpenUntil is when the first request that can have committed the transaction was sent, or the end of time.
func (t *Transaction) OpenUntil() time.Duration {
	for _, end := range t.Ends {
		if !end.Invoke.Abort && end.Outcome() != history.Fail {
			return end.Invoke.Time
		}
	}
	return math.MaxInt64
}

// IsUnfenced reports whether the transaction's client ends transactions by the older protocol, which keeps the epoch.
func (t *Transaction) IsUnfenced() bool {
	for ; t != nil; t = t.Previous {
		if len(t.Ends) > 0 {
			return !t.Ends[0].Invoke.BumpsEpoch
		}
	}
	return false
}

// IsOwed reports whether the cluster promised to show a record: it was acknowledged, and its transaction, if it has
// one, is known to have committed.
func (s *Send) IsOwed() bool {
	return s.acked && (s.Transaction == nil || s.Transaction.Outcome() == history.OK || s.readCommitted && s.Transaction.Outcome() == history.Unknown)
}

// IsDirty reports whether a read_committed reader was given a record of an aborted or open transaction.
func (s Observation) IsDirty() bool {
	if s.Send == nil || s.Send.Transaction == nil || !s.Entry.ReadCommitted {
		return false
	}
	return s.Send.Transaction.Outcome() == history.Fail || s.Entry.Time < s.Send.Transaction.OpenUntil()
}

// MayBeHidden reports whether the observation is of a transaction's record, and leaves open whether that committed.
func (s Observation) MayBeHidden() bool {
	return s.Send != nil && s.Send.Transaction != nil && (!s.IsFinal() || !s.Entry.ReadCommitted)
}

// IsVisible reports whether the final read shows the record to a read_committed reader.
func (s *Send) IsVisible() bool {
	return s.FinalOffset >= 0 && (s.Transaction == nil || s.readCommitted || s.IsOwed())
}

// CoordinatorOf is the partition that holds a client's transactional id.
func (r *Run) CoordinatorOf(client string) event.TopicPartition {
	partitions := r.cluster.Positive("transaction.state.log.num.partitions")
	return event.TopicPartition{Topic: placement.TransactionsTopic, Partition: placement.PartitionFor(r.TransactionalID(client), partitions)}
}

// transactionLog is the transaction topic as Kafka creates it.
func (r *Run) transactionLog() history.Topic {
	return history.Topic{
		Replication: r.cluster.Positive("transaction.state.log.replication.factor"),
		Config: map[string]string{
			"min.insync.replicas":            r.cluster.String("transaction.state.log.min.isr"),
			"unclean.leader.election.enable": "false",
		},
	}
}

// transaction is the one that an invoke belongs to, or nil.
func (x *indexer) transaction(e *history.Line) *Transaction {
	if e.Transaction == 0 {
		return nil
	}
	latest := x.lastTransactions[e.Life()]
	for t := latest; t != nil && t.Number >= e.Transaction; t = t.Previous {
		if t.Number == e.Transaction {
			return t
		}
	}
	t := &Transaction{Life: e.Life(), Number: e.Transaction, Began: e.Time, Previous: latest}
	if latest != nil {
		if latest.Next = t; latest.Number > t.Number {
			x.flaw(e, "begins a transaction whose number is below that of the one before")
		}
	}
	x.lastTransactions[t.Life], x.Transactions = t, append(x.Transactions, t)
	return t
}

func (x *indexer) addEnd(e *history.Line) {
	op := operation{e.Life(), e.ID()}
	switch r := x.openRequests[op]; {
	case e.Type == history.Invoke && r != nil:
		x.flaw(e, "has the id of an operation that is still open")
	case e.Type == history.Invoke && e.Transaction == 0:
		x.flaw(e, "names no transaction")
	case e.Type == history.Invoke:
		r = &Request{Invoke: e, Transaction: x.transaction(e)}
		x.openRequests[op], r.Transaction.Ends = r, append(r.Transaction.Ends, r)
	case r == nil || r.Invoke.Op != e.Op:
		x.flaw(e, "has no invoke")
	default:
		r.Done = e
		delete(x.openRequests, op)
	}
}

// stored is what became of a commit of offsets. One in a transaction shares its fate, unless it went unanswered under
// the older protocol: it can then still land in a later transaction.
func (r *Request) stored() history.Type {
	own, t := r.Outcome(), r.Transaction
	if t == nil || own == history.Fail || t.Outcome() == history.OK || own == history.Unknown && t.IsUnfenced() {
		return own
	}
	return t.Outcome()
}

// Pipeline is the settings of a client that writes the group's output, or nil if the group is no pipeline.
func (g *Group) Pipeline() *Client {
	if i := slices.IndexFunc(g.Clients, func(c *Client) bool { return c.Output != "" }); i >= 0 {
		return g.Clients[i]
	}
	return nil
}

// OutputsOf holds a pipeline's sends, in order, by the id of the record that each was made from.
func (r *Run) OutputsOf(g *Group) map[string][]*Send {
	outputs := map[string][]*Send{}
	for _, s := range r.Sends {
		if s.Record().Source != "" && s.Client.Group == g.Name {
			outputs[s.Record().Source] = append(outputs[s.Record().Source], s)
		}
	}
	return outputs
}

// TransactionalID is a client's. One that the header does not give is taken to be its name.
func (r *Run) TransactionalID(client string) string {
	return cmp.Or(r.Client(client).TransactionalID, client)
}

// Producer is the id and epoch under which the transaction was first asked to end, or nil if they are not known.
func (t *Transaction) Producer() *history.Producer {
	if len(t.Ends) == 0 {
		return nil
	}
	return t.Ends[0].Invoke.Producer
}
