// Package linear checks with porcupine that a partition's appends and its reads of the latest offset fit one order,
// and that a group's commits and its reads of the committed offset do.
//
// Porcupine's memory grows with the square of a history, so the operations go to it in windows. The offsets say
// which window an operation belongs to, and each window also holds the two operations above it that bound it most
// tightly. So the windows all pass exactly when the whole would.
package linear

import (
	"cmp"
	"io"
	"slices"
	"time"
)

const (
	windowOperations = 128
	// maxSteps bounds the search of one window. It counts steps and not time, so that the result never depends on
	// the machine.
	maxSteps = 200_000
)

// Op is an operation that took effect between Call and Return. An append wrote the offsets from First up to, but
// not including, End. A read answered End, and its First is the same.
type Op struct {
	First, End   int64
	Call, Return time.Duration
	// Source is the caller's own index.
	Source int
}

// IsRead reports whether the operation is a read of the latest offset.
func (o Op) IsRead() bool { return o.First == o.End }

// Conflict is two operations that fit no order: either they overlap in the log, or Higher returned before Lower
// was called.
type Conflict struct {
	Lower, Higher Op
	// WriteView writes porcupine's view of the window in which they stand.
	WriteView func(io.Writer) error
}

// Check reports each operation that conflicts with one above it. finished is false if some window took more than
// maxSteps. It reorders ops.
func Check(ops []Op) (conflicts []Conflict, finished bool) {
	slices.SortFunc(ops, func(a, b Op) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.End, b.End), cmp.Compare(a.Call, b.Call))
	})
	finished = true
	earliest := len(ops) // of the operations above the window, the one that returned first
	for end := len(ops); end > 0; end -= windowOperations {
		start := max(0, end-windowOperations)
		w := append(make(window, 0, end-start+2), ops[start:min(end+1, len(ops))]...)
		if end < earliest && earliest < len(ops) {
			w = append(w, ops[earliest])
		}
		switch w.search() {
		case illegal:
			conflicts = append(conflicts, w.conflicts(end-start)...)
		case exhausted:
			finished = false
		case legal:
		}
		for i := end - 1; i >= start; i-- {
			if earliest == len(ops) || ops[i].Return < ops[earliest].Return {
				earliest = i
			}
		}
	}
	slices.Reverse(conflicts)
	return conflicts, finished
}

// conflicts names the culprits among the first own operations of an illegal window, from the top down. Porcupine
// says only that there are some.
func (w window) conflicts(own int) []Conflict {
	var found []Conflict
	earliest := w[len(w)-1]
	for i := len(w) - 2; i >= 0; i-- {
		switch {
		case i >= own:
		case earliest.Return < w[i].Call:
			found = append(found, Conflict{w[i], earliest, w.writeView})
		case w[i+1].First < w[i].End:
			found = append(found, Conflict{w[i], w[i+1], w.writeView})
		}
		if w[i].Return < earliest.Return {
			earliest = w[i]
		}
	}
	return found
}
