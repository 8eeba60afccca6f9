package consumer

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
)

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// aborted follows the aborted transactions of one fetch through its batches. A broker lists them only under
// read_committed.
type aborted struct {
	// ahead is those not reached yet, in order, and producers those whose marker is yet to come.
	ahead     []abortedTransaction
	producers []int64
}

func newAborted(listed []abortedTransaction) aborted {
	slices.SortFunc(listed, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return aborted{ahead: listed}
}

// hides reports whether a batch belongs to an aborted transaction. It must see every batch, in order.
func (a *aborted) hides(b batch.Batch) bool {
	if !b.IsTransactional() {
		return false
	}
	for len(a.ahead) > 0 && a.ahead[0].FirstOffset <= b.LastOffset() {
		a.producers, a.ahead = append(a.producers, a.ahead[0].ProducerID), a.ahead[1:]
	}
	if isAbortMarker(b) {
		a.producers = slices.DeleteFunc(a.producers, func(id int64) bool { return id == b.ProducerID() })
	}
	return slices.Contains(a.producers, b.ProducerID())
}

func isAbortMarker(b batch.Batch) bool {
	marker, ok := b.Marker()
	return ok && !marker.Commit
}
