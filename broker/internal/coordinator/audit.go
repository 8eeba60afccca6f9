package coordinator

import "fmt"

// Audit loads a second machine from a partition's log, as the next coordinator would, and has it compared with the one
// that serves. The second is never started. It has nothing to say of a partition that has no machine here.
func (r *Runtime[M]) Audit(index int32, compare func(serving, loaded M) error) error {
	serving, ok := r.shards[index]
	if !ok || !serving.loaded {
		return nil
	}
	loaded, l := r.newMachine(serving.Shard), serving.partition.Log()
	for offset := l.StartOffset(); offset < l.EndOffset(); {
		var err error
		if offset, err = serving.replayFrom(loaded, offset); err != nil {
			return fmt.Errorf("no coordinator could load it: %w", err)
		}
	}
	return compare(serving.machine, loaded)
}
