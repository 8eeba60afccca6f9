package linear

import (
	"math/rand/v2"
	"testing"
	"time"
)

// fitsAnOrder is the definition, pair by pair and without windows.
func fitsAnOrder(ops []Op) bool {
	for i, a := range ops {
		for _, b := range ops[:i] {
			aFirst := a.End <= b.First && a.Call <= b.Return
			bFirst := b.End <= a.First && b.Call <= a.Return
			if !aFirst && !bFirst {
				return false
			}
		}
	}
	return true
}

// randomHistory is a linearizable history of several windows, in which one operation is then moved.
func randomHistory(random *rand.Rand) []Op {
	ops := make([]Op, 1+random.IntN(3*windowOperations))
	var end int64
	for i := range ops {
		at := time.Duration(10 * i)
		first := end + random.Int64N(2)
		end = first + random.Int64N(3)
		ops[i] = Op{First: first, End: end, Call: at - time.Duration(random.IntN(25)), Return: at + time.Duration(random.IntN(25))}
	}
	moved := &ops[random.IntN(len(ops))]
	by := random.Int64N(1<<random.IntN(12)) * (2*random.Int64N(2) - 1)
	if random.IntN(2) == 0 {
		moved.First, moved.End = moved.First+by, moved.End+by
	} else {
		moved.Call, moved.Return = moved.Call+time.Duration(by), moved.Return+time.Duration(by)
	}
	return ops
}

func TestWindowsAgreeWithTheDefinition(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(600) {
		ops := randomHistory(rand.New(rand.NewPCG(seed, 0)))
		want := fitsAnOrder(ops)
		conflicts, finished := Check(ops)
		if !finished || (len(conflicts) == 0) != want {
			t.Fatalf("seed %d: finished %t with %d conflicts, but linearizable is %t", seed, finished, len(conflicts), want)
		}
		for _, c := range conflicts {
			if fitsAnOrder([]Op{c.Lower, c.Higher}) {
				t.Fatalf("seed %d: %+v and %+v do not conflict", seed, c.Lower, c.Higher)
			}
		}
		outcomes[want]++
	}
	if min(outcomes[true], outcomes[false]) < 100 {
		t.Errorf("the histories are too one-sided: %v", outcomes)
	}
}
