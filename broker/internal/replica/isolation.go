package replica

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// abortedIn lists the aborted transactions that have a part in records, by first offset, which some clients rely on.
// Only an answer to read_uncommitted has no list at all.
func (cp *cachedPartition) abortedIn(records host.Range) ([]abortedTransaction, error) {
	found, err := cp.partition.log.AbortedIn(cp.offset, records)
	aborted := make([]abortedTransaction, len(found))
	for i, t := range found {
		aborted[i] = abortedTransaction{ProducerID: t.ProducerID, FirstOffset: t.FirstOffset}
	}
	slices.SortFunc(aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return aborted, err
}
