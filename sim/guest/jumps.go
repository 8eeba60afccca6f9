package guest

import (
	"bytes"
	"math"
	"slices"
)

// Go compiles each function to a loop around a switch. Every jump sets the number of its target, and goes round:
//
//	loop { block { block { block { br_table(target) } code 0 } code 1 } code 2 }
//
// A jump forward could just leave some of those blocks, which is much quicker.

// rewriteJumps makes a function's forward jumps direct, and puts code at its start and before each backward jump. At the
// head of the loop, that code would have every variable saved on each pass. A function without jumps stays as it is.
func rewriteJumps(function, code []byte) []byte {
	r := reader{data: function}
	r.skipLocals()
	locals := function[:len(function)-len(r.data)]
	for op := byte(opBlock); op != opLoop; {
		if op, _ = r.instruction(); !slices.Contains([]byte{opBlock, opLoop, opLocalSet, opGlobalGet}, op) {
			return function
		}
	}
	head := function[len(locals) : len(function)-len(r.data)]

	body, blocks := r.data, 0
	op, _ := r.instruction()
	for ; op == opBlock; blocks++ {
		op, _ = r.instruction()
	}
	dispatch := r.data
	if next := r.take(1); op != opLocalGet || !slices.Equal(next, []byte{opBranchTable}) {
		return slices.Concat(locals, head, code, body) // It is written in assembly.
	}
	exits := make([]int, r.number()+1)
	for i := range exits {
		exits[i] = r.number()
	}
	// The switch has got its operand already. A call begins at 0, and gets there more quickly without the table.
	rewritten := slices.Concat(locals, code, head, body[:len(body)-len(dispatch)],
		[]byte{opIsZero, opBranchIf}, encoded(exits[0]), []byte{opLocalGet, 0}, dispatch[:len(dispatch)-len(r.data)])

	// Of the switch's blocks, some are closed, and nested counts the other blocks that are open within the rest.
	closed, nested := 0, 0
	for target, isSet := -1, false; len(r.data) > 0; {
		before := r.data
		op, operand := r.instruction()
		instruction := before[:len(before)-len(r.data)]
		switch {
		case op == opBlock || op == opLoop || op == opIf:
			nested++
		case op == opEnd && nested > 0:
			nested--
		case op == opEnd:
			closed++
		case op == opConst && bytes.HasSuffix(rewritten, loadStackGuard) && bytes.HasPrefix(r.data, addAndCompare):
			r.take(1)
			instruction = saturatingAdd(operand)
		case op == opBranch && isSet && operand == nested+blocks-closed && target < len(exits) && exits[target] >= closed:
			instruction = append([]byte{opBranch}, encoded(nested+exits[target]-closed)...)
		case (op == opBranch || op == opBranchIf) && operand == nested+blocks-closed:
			rewritten = append(rewritten, code...)
		}
		rewritten = append(rewritten, instruction...)
		if isSet = op == opLocalSet && operand == 0 && target >= 0; op == opConst {
			target = operand
		} else if !isSet {
			target = -1
		}
	}
	return rewritten
}

// A function with a large frame adds its size to the stack guard, and compares. On the guard that asks for a preemption
// that sum would wrap round, and the function would overrun its stack.
var loadStackGuard, addAndCompare = []byte{0x28, 2, guardOffset}, []byte{0x6a, 0x4d}

// saturatingAdd goes by way of floating point, whose conversion back is the one instruction that saturates.
func saturatingAdd(n int) []byte {
	const toFloat, constFloat, addFloats, extended, toUnsigned = 0xb8, 0x44, 0xa0, 0xfc, 3
	return append(order.AppendUint64([]byte{toFloat, constFloat}, math.Float64bits(float64(n))), addFloats, extended, toUnsigned)
}
