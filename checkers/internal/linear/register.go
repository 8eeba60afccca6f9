package linear

import (
	"fmt"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/anishathalye/porcupine"
)

const (
	windowReads = 32
	// sharedReads is how many reads each window has in common with the next.
	sharedReads = 8
)

// NoValue is what a register holds before its first write.
const NoValue = -1

// Write stored a value in a register at some time between Call and Return.
type Write struct {
	Value        int64
	Call, Return time.Duration
}

// Read saw a value in a register at some time between Call and Return.
type Read struct {
	Value        int64
	Call, Return time.Duration
	// Writes must hold every write that the read may have seen. Any others make the check stricter.
	Writes []*Write
	// Unsettled says that a write of unknown outcome may have stored the value just before the read.
	Unsettled bool
}

// Misread is a read that fits no order with those before it.
type Misread struct {
	// Index is its place among the reads.
	Index int
	// WriteView writes porcupine's view of the window that it ends.
	WriteView func(io.Writer) error
}

// CheckRegister checks the reads of one register, which are in order of return. A window holds some reads and only
// the writes that they name, so what fails in a window fails in the whole. finished is false if some window took
// more than maxSteps.
func CheckRegister(reads []Read) (misreads []Misread, finished bool) {
	finished = true
	for start := 0; start < len(reads); {
		w := slices.Clone(reads[start:min(start+windowReads, len(reads))])
		if n := len(misreads); n > 0 {
			goOnFrom(reads[misreads[n-1].Index], w)
			w[0].Unsettled = w[0].Unsettled || start == misreads[n-1].Index
		}
		switch search(registerModel, registerOperations(w)) {
		case illegal:
			last := sort.Search(len(w), func(i int) bool { return search(registerModel, registerOperations(w[:i+1])) == illegal })
			view := func(out io.Writer) error { return writeView(registerModel, registerOperations(w[:last+1]), out) }
			misreads = append(misreads, Misread{start + last, view})
			start += max(last, 1)
			continue
		case exhausted:
			finished = false
		case legal:
		}
		start += windowReads - sharedReads
	}
	return misreads, finished
}

// goOnFrom takes the register to hold what a misread saw, so that the writes which it missed are not missed again.
func goOnFrom(misread Read, window []Read) {
	for i, r := range window {
		if r.Call > misread.Return {
			window[i].Writes = slices.DeleteFunc(slices.Clone(r.Writes), func(w *Write) bool { return w.Return < misread.Call && w.Value != misread.Value })
		}
	}
}

// access is a read or a write, as porcupine's input.
type access struct {
	value        int64
	read, checks bool
}

func (a access) String() string {
	if a.read {
		return fmt.Sprintf("committed offset is %d", a.value)
	}
	return fmt.Sprintf("commit %d", a.value)
}

func registerModel(steps *int) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return int64(NoValue) },
		Step: func(before, in, _ any) (bool, any) {
			a := in.(access)
			*steps++
			return *steps <= maxSteps && (!a.checks || a.value == before.(int64)), a.value
		},
		DescribeOperation: func(in, _ any) string { return in.(access).String() },
		DescribeState:     func(s any) string { return fmt.Sprintf("offset %d is committed", s) },
	}
}

func registerOperations(reads []Read) []porcupine.Operation {
	var operations []porcupine.Operation
	var writes []*Write
	for _, r := range reads {
		input := access{value: r.Value, read: true, checks: !r.Unsettled}
		operations = append(operations, porcupine.Operation{Input: input, Call: int64(r.Call), Return: int64(r.Return)})
		for _, w := range r.Writes {
			if !slices.Contains(writes, w) {
				writes = append(writes, w)
				operations = append(operations, porcupine.Operation{Input: access{value: w.Value}, Call: int64(w.Call), Return: int64(w.Return)})
			}
		}
	}
	return operations
}
