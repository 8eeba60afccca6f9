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

// rewriteJumps makes a function's forward jumps direct, and puts code at the head of its loop, which its calls and its
// backward jumps still pass. A function without jumps has no loop, and stays as it is.
func rewriteJumps(function, code []byte) []byte {
	r := reader{data: function}
	for range 2 * r.number() { // the count and the type of each run of locals
		r.number()
	}
	for op := byte(opBlock); op != opLoop; {
		if op, _ = r.instruction(); !slices.Contains([]byte{opBlock, opLoop, opLocalSet, opGlobalGet}, op) {
			return function
		}
	}
	rewritten := slices.Concat(function[:len(function)-len(r.data)], code)

	body, blocks := r.data, 0
	op, _ := r.instruction()
	for ; op == opBlock; blocks++ {
		op, _ = r.instruction()
	}
	if next := r.take(1); op != opLocalGet || !slices.Equal(next, []byte{opBranchTable}) {
		return append(rewritten, body...) // It is written in assembly.
	}
	exits := make([]int, r.number()+1)
	for i := range exits {
		exits[i] = r.number()
	}
	rewritten = append(rewritten, body[:len(body)-len(r.data)]...)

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

// instruction passes one of those that Go emits, and returns its first operand, if that is a small number.
func (r *reader) instruction() (op byte, operand int) {
	const (
		branchIf, callIndirect, firstLoad, lastStore, memorySize, const64, constFloat32, constFloat64, extended = 0x0d, 0x11, 0x28, 0x3e, 0x3f, 0x42, 0x43, 0x44, 0xfc
		memoryCopy, memoryFill                                                                                  = 10, 11
	)
	if taken := r.take(1); taken != nil {
		op = taken[0]
	}
	switch {
	case op == opBlock, op == opLoop, op == opIf, op == opBranch, op == branchIf, op == opCall, opLocalGet <= op && op <= opGlobalSet, memorySize <= op && op <= const64:
		operand = r.number()
	case op == callIndirect, firstLoad <= op && op <= lastStore:
		r.number()
		r.number()
	case op == opBranchTable:
		for range r.number() + 1 {
			r.number()
		}
	case op == constFloat32:
		r.take(4)
	case op == constFloat64:
		r.take(8)
	case op == extended:
		r.take(map[int]int{memoryCopy: 2, memoryFill: 1}[r.number()])
	}
	return op, operand
}
