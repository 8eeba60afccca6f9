package admin

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const transactionsTopic = "__transaction_state"

// awaitMarkers waits until the transactions that have been decided so far have their markers in every partition.
// A coordinator answers a commit before it writes those.
func (a *Client) awaitMarkers() error {
	awaited, err := a.producersEndingTransactions()
	if err != nil || len(awaited) == 0 {
		return err
	}
	return a.Persist(func() error {
		ending, err := a.producersEndingTransactions()
		if err != nil {
			return err
		}
		if awaited = slices.DeleteFunc(awaited, func(id string) bool { return !slices.Contains(ending, id) }); len(awaited) > 0 {
			return notYet("the transaction of %.300q has yet to reach all of its partitions", awaited[0])
		}
		return nil
	})
}

// producersEndingTransactions lists their transactional ids.
func (a *Client) producersEndingTransactions() (ids []string, err error) {
	// A broker that has yet to hear that it coordinates would list nothing, and give no error.
	if err := a.CheckKnown([]string{transactionsTopic}, a.ShowsLeader); err != nil {
		return nil, err
	}
	req := kmsg.NewPtrListTransactionsRequest()
	req.StateFilters = []string{kmsg.TransactionStatePrepareCommit.String(), kmsg.TransactionStatePrepareAbort.String()}
	asked := map[int32]bool{}
	for _, p := range a.Partitions(transactionsTopic) {
		if asked[p.Leader] {
			continue
		}
		asked[p.Leader] = true
		resp, err := ask[*kmsg.ListTransactionsResponse](a, a.toLeader(p.TopicPartition), req)
		if err == nil {
			err = refusal(resp.ErrorCode, nil)
		}
		if err != nil {
			return nil, err
		}
		for _, transaction := range resp.TransactionStates {
			ids = append(ids, transaction.TransactionalID)
		}
	}
	return ids, nil
}
