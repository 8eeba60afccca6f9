package replica

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// abortedIn lists the aborted transactions that may have a part in records, in the order of their markers.
func (cp *cachedPartition) abortedIn(records host.Range) ([]abortedTransaction, error) {
	found, err := cp.partition.log.AbortedIn(cp.offset, records)
	aborted := make([]abortedTransaction, len(found))
	for i, t := range found {
		aborted[i] = abortedTransaction{ProducerID: t.ProducerID, FirstOffset: t.FirstOffset}
	}
	return aborted, err
}
