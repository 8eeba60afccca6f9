package txn

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

// DescribeTransactions, version 0, and ListTransactions, versions 0 to 2. They may show a state that is written and
// not yet committed.

// DescribeTransactions shows the state of transactional ids.
func (c *Coordinator) DescribeTransactions(call *wire.Call, req *kmsg.DescribeTransactionsRequest) {
	resp := &kmsg.DescribeTransactionsResponse{}
	for _, id := range req.TransactionalIDs {
		resp.TransactionStates = append(resp.TransactionStates, c.describe(id))
	}
	call.Reply(resp)
}

func (c *Coordinator) describe(id string) kmsg.DescribeTransactionsResponseTransactionState {
	s, err := c.shardFor(id)
	if err != nil {
		return kmsg.DescribeTransactionsResponseTransactionState{TransactionalID: id, ErrorCode: err.Code}
	}
	t, known := s.transactions[id]
	if !known {
		return kmsg.DescribeTransactionsResponseTransactionState{TransactionalID: id, ErrorCode: kerr.TransactionalIDNotFound.Code}
	}
	described := kmsg.DescribeTransactionsResponseTransactionState{
		TransactionalID: id, State: t.state.String(), TimeoutMillis: t.timeoutMs, StartTimestamp: t.startedMs,
		ProducerID: t.producer.id, ProducerEpoch: t.producer.epoch,
	}
	for _, topic := range byTopic(t.partitions) {
		described.Topics = append(described.Topics, kmsg.DescribeTransactionsResponseTransactionStateTopic{Topic: topic.Topic, Partitions: topic.Partitions})
	}
	return described
}

// ListTransactions lists the transactional ids of this broker's shards only.
func (c *Coordinator) ListTransactions(call *wire.Call, req *kmsg.ListTransactionsRequest) {
	shards, loading := c.shards.Machines()
	if loading {
		call.Reply(&kmsg.ListTransactionsResponse{ErrorCode: kerr.CoordinatorLoadInProgress.Code})
		return
	}
	pattern := "(?s).*"
	if given := req.TransactionalIDPattern; given != nil && *given != "" {
		pattern = *given
	}
	matches, err := metadata.CompilePattern(pattern)
	if err != nil {
		call.Reply(&kmsg.ListTransactionsResponse{ErrorCode: kerr.InvalidRegularExpression.Code})
		return
	}
	resp := &kmsg.ListTransactionsResponse{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(req.StateFilters))) {
		if !slices.Contains(kmsg.TransactionStateStrings(), name) {
			resp.UnknownStateFilters = append(resp.UnknownStateFilters, name)
		}
	}
	hasState, hasProducer := listFilter(req.StateFilters), listFilter(req.ProducerIDFilters)
	for _, s := range shards {
		for _, id := range s.ids() {
			t := s.transactions[id]
			oldEnough := req.DurationFilterMillis < 0 || c.nowMs()-t.startedMs > req.DurationFilterMillis
			if hasState(t.state.String()) && hasProducer(t.producer.id) && oldEnough && matches(id) {
				resp.TransactionStates = append(resp.TransactionStates, kmsg.ListTransactionsResponseTransactionState{
					TransactionalID: id, ProducerID: t.producer.id, TransactionState: t.state.String(),
				})
			}
		}
	}
	call.Reply(resp)
}

// listFilter matches the given values, or everything if there are none.
func listFilter[T comparable](values []T) func(T) bool {
	wanted := map[T]bool{}
	for _, value := range values {
		wanted[value] = true
	}
	return func(value T) bool { return len(wanted) == 0 || wanted[value] }
}
