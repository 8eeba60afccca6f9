package coordinator

import "fmt"

// Audit loads a second machine from a partition's log, as the next coordinator would, and has it compared with the one
// that serves: once at the high watermark, and once at the log's end. The second is never started. It has nothing to
// say of a partition that has no machine here.
func (r *Runtime[M]) Audit(index int32, compareCommitted, compareWritten func(serving, loaded M) error) error {
	serving, ok := r.shards[index]
	if !ok || !serving.loaded {
		return nil
	}
	loaded, l := r.newMachine(serving.Shard), serving.partition.Log()
	offset := l.StartOffset()
	compareAt := func(end int64, compare func(serving, loaded M) error) error {
		for offset < end {
			next, err := serving.replayFrom(loaded, offset, end)
			if err != nil {
				return fmt.Errorf("no coordinator could load it: %w", err)
			}
			if next <= offset {
				return fmt.Errorf("no coordinator could load it past offset %d", offset)
			}
			offset = next
		}
		return compare(serving.machine, loaded)
	}
	if err := compareAt(l.HighWatermark(), compareCommitted); err != nil {
		return err
	}
	return compareAt(l.EndOffset(), compareWritten)
}
