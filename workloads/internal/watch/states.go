package watch

// states orders the values of something that has no version, such as an ISR within a leader epoch, from the reports
// of brokers that each follow the metadata log at their own pace. The zero value is ready.
type states[T any] struct {
	seen []T
	// reached holds the index in seen of each broker's last report.
	reached map[int32]int
}

func (s *states[T]) latest() (value T) {
	if len(s.seen) > 0 {
		value = s.seen[len(s.seen)-1]
	}
	return value
}

// merge reports whether a broker's report is news. A broker never goes back, so it is news unless it was seen at or
// after that broker's last. If a lagging broker shows a value that all others skipped, its next report corrects it.
func (s *states[T]) merge(broker int32, report T, equal func(a, b T) bool) bool {
	if s.reached == nil {
		s.reached = map[int32]int{}
	}
	for i := len(s.seen) - 1; i >= s.reached[broker]; i-- {
		if equal(s.seen[i], report) {
			s.reached[broker] = i
			return false
		}
	}
	s.reached[broker] = len(s.seen)
	s.seen = append(s.seen, report)
	return true
}
