package linear

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// window is some operations in order of offset.
type window []Op

// input is an operation, and the number of the window's appends that stand below it.
type input struct {
	Op
	appendsBelow int
}

// state is the committed log: how many of the window's appends it holds, and where it ends. Offsets between the
// appends belong to writes that the window does not hold, which may commit at any time.
type state struct {
	appends int
	end     int64
}

type outcome int

const (
	legal outcome = iota
	illegal
	exhausted
)

// model is a log that only grows. Once steps passes maxSteps it refuses every step, which ends the search.
func model(steps *int) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return state{} },
		Step: func(before, in, _ any) (bool, any) {
			s, op := before.(state), in.(*input)
			*steps++
			if *steps > maxSteps || op.appendsBelow != s.appends || op.First < s.end {
				return false, nil
			}
			if !op.IsRead() {
				s.appends++
			}
			s.end = op.End
			return true, s
		},
		DescribeOperation: func(in, _ any) string { return in.(*input).String() },
		DescribeState:     func(s any) string { return fmt.Sprintf("the log ends at %d", s.(state).end) },
	}
}

// String holds no text from the history, since porcupine's page shows it as HTML.
func (o Op) String() string {
	switch {
	case o.IsRead():
		return fmt.Sprintf("latest offset is %d", o.End)
	case o.End == o.First+1:
		return fmt.Sprintf("append at %d", o.First)
	}
	return fmt.Sprintf("append at %d to %d", o.First, o.End-1)
}

func (w window) operations() []porcupine.Operation {
	inputs := make([]input, len(w))
	operations := make([]porcupine.Operation, len(w))
	appends := 0
	for i, op := range w {
		inputs[i] = input{op, appends}
		operations[i] = porcupine.Operation{Input: &inputs[i], Call: int64(op.Call), Return: int64(op.Return)}
		if !op.IsRead() {
			appends++
		}
	}
	return operations
}

// countingModel is a model that counts its steps.
type countingModel func(steps *int) porcupine.Model

func (w window) search() outcome {
	if w.fitsAsItStands() {
		return legal
	}
	return search(model, w.operations())
}

// fitsAsItStands reports whether the order of offsets is itself one that fits, as it is in a sound run. That spares the search.
func (w window) fitsAsItStands() bool {
	end, called := int64(0), time.Duration(math.MinInt64)
	for _, op := range w {
		if called = max(called, op.Call); op.First < end || op.Return < called {
			return false
		}
		end = op.End
	}
	return true
}

func (w window) writeView(out io.Writer) error { return writeView(model, w.operations(), out) }

func search(model countingModel, operations []porcupine.Operation) outcome {
	steps := 0
	switch {
	case porcupine.CheckOperations(model(&steps), operations):
		return legal
	case steps > maxSteps:
		return exhausted
	}
	return illegal
}

func writeView(model countingModel, operations []porcupine.Operation, out io.Writer) error {
	assignLanes(operations)
	steps := 0
	_, info := porcupine.CheckOperationsVerbose(model(&steps), operations, 0)
	steps = 0
	return porcupine.Visualize(model(&steps), info, out)
}

// assignLanes gives operations that overlap in time different rows of the view. One client may have many in flight.
func assignLanes(operations []porcupine.Operation) {
	slices.SortStableFunc(operations, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var busyUntil []int64
	for i := range operations {
		op := operations[i]
		lane := slices.IndexFunc(busyUntil, func(t int64) bool { return t < op.Call })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		operations[i].ClientId, busyUntil[lane] = lane, op.Return
	}
}
