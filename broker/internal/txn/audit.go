package txn

import (
	"fmt"
	"slices"
)

// AuditLog checks, between turns, that the next coordinator of a partition of Topic would know what this one does.
// It answers only once its writes are committed, so it keeps no second state as of the high watermark.
func (c *Coordinator) AuditLog(index int32) error {
	return c.shards.Audit(index, func(_, _ *shard) error { return nil }, func(serving, loaded *shard) error {
		for _, id := range slices.Concat(serving.ids(), loaded.ids()) {
			a, b := serving.transactions[id], loaded.transactions[id]
			if a.producer != b.producer || a.state != b.state || a.timeoutMs != b.timeoutMs || a.startedMs != b.startedMs || !slices.Equal(a.partitions, b.partitions) {
				return fmt.Errorf("its coordinator's state of transactional id %s is not the one in the log", id)
			}
		}
		return nil
	})
}
