package watch

// states orders the values of something that has no version, such as an ISR within a leader epoch, from the reports
// of brokers that each follow the metadata log at their own pace. The zero value is ready.
type states[T any] struct {
	seen   []T
	places map[int32]place
}

// place is where a broker stands: the index in seen of its last report, and how many in a row were not the latest.
type place struct{ index, behind int }

// laggingAfter is the number of old reports in a row which show that a broker does not hear the controller.
const laggingAfter = 3

func (s *states[T]) latest() (value T) {
	if len(s.seen) > 0 {
		value = s.seen[len(s.seen)-1]
	}
	return value
}

// merge reports whether a broker's report is news. A broker never goes back, so it is news unless it was seen at or
// after that broker's last. If a lagging broker shows a value that all others skipped, its next report corrects it.
func (s *states[T]) merge(broker int32, report T, equal func(a, b T) bool) bool {
	if s.places == nil {
		s.places = map[int32]place{}
	}
	last, newest := s.places[broker], len(s.seen)-1
	if last.behind >= laggingAfter && equal(s.seen[last.index], report) {
		return false // it still stands there, even if the value has come round again
	}
	for i := newest; i >= last.index; i-- {
		if !equal(s.seen[i], report) {
			continue
		}
		if s.places[broker] = (place{index: i}); i < newest {
			s.places[broker] = place{i, last.behind + 1}
		}
		return false
	}
	s.places[broker] = place{index: len(s.seen)}
	s.seen = append(s.seen, report)
	return true
}
