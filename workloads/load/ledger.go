package load

import "fmt"

// ledger checks that each stream's records arrive once, in order, and on their own partition.
type ledger struct {
	partitions, recordBytes int
	// next is the sequence that each stream owes.
	next []uint32
}

func (l *ledger) admit(partition int32, value []byte) (stamp, error) {
	if len(value) != l.recordBytes {
		return stamp{}, fmt.Errorf("a record has %d bytes, not %d", len(value), l.recordBytes)
	}
	s := stampOf(value)
	switch {
	case s.stream >= uint32(len(l.next)) || s.stream%uint32(l.partitions) != uint32(partition):
		return s, fmt.Errorf("a record of stream %d was never sent to this partition", s.stream)
	case s.sequence < l.next[s.stream]:
		return s, fmt.Errorf("record %d of stream %d arrived twice", s.sequence, s.stream)
	case s.sequence > l.next[s.stream]:
		return s, fmt.Errorf("record %d of stream %d is lost or out of order: %d came in its place", l.next[s.stream], s.stream, s.sequence)
	}
	l.next[s.stream]++
	return s, nil
}

// settle compares what arrived with how many records each stream had acknowledged.
func (l *ledger) settle(sent []uint32) error {
	for stream, count := range sent {
		if l.next[stream] != count {
			return fmt.Errorf("stream %d had %d records acknowledged, but %d arrived", stream, count, l.next[stream])
		}
	}
	return nil
}
