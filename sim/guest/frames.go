package guest

import (
	"bytes"
	"slices"
)

// Four of five accesses to memory are to a function's own frame. wazero checks the bounds of each, unless it has checked
// a higher offset from the same base, and those checks are most of the machine code.

var (
	// A Go function keeps the stack pointer in its second local.
	prologue, getStackPointer = []byte{opGlobalGet, 0, opLocalSet, 1}, []byte{opLocalGet, 1}
	// Go often adds an offset to it in 64 bits: extend, const, the offset, add, wrap.
	beforeOffset, afterOffset = []byte{0xad, opConst64}, []byte{0x7c, 0xa7}
)

// shareFrameChecks has each stretch of code with one stack pointer read its highest offset first, so that it needs one check.
func shareFrameChecks(function []byte) []byte {
	r := reader{data: function}
	if r.skipLocals(); !bytes.HasPrefix(r.data, prologue) {
		return function
	}
	rewritten := append(make([]byte, 0, len(function)), function[:len(function)-len(r.data)]...)
	// first is where the stretch's first access begins, and firstEnd and end are how far that one and any reach.
	first, firstEnd, end := 0, 0, 0
	for len(r.data) > 0 {
		if access, ok := r.frameAccess(); ok {
			if end == 0 {
				first, firstEnd = len(rewritten), access.end()
			}
			end, rewritten = max(end, access.end()), access.appendTo(rewritten)
			continue
		}
		before := r.data
		op, operand := r.instruction()
		if op == opEnd || (op == opLocalSet || op == opLocalTee) && operand == 1 {
			if end > firstEnd {
				probe := frameAccess{op: opLoadByte, offset: end - 1}
				rewritten = slices.Insert(rewritten, first, append(probe.appendTo(nil), opDrop)...)
			}
			firstEnd, end = 0, 0
		}
		rewritten = append(rewritten, before[:len(before)-len(r.data)]...)
	}
	return rewritten
}

// frameAccess is a load, or a store of a constant or a variable, at an offset from the stack pointer.
type frameAccess struct {
	op                byte
	value             []byte
	alignment, offset int
}

// end relies on Go to align each access to its own size.
func (a frameAccess) end() int { return a.offset + 1<<a.alignment }

func (a frameAccess) appendTo(code []byte) []byte {
	return appendNumber(append(append(append(code, getStackPointer...), a.value...), a.op, byte(a.alignment)), a.offset)
}

// frameAccess passes one, if one comes next.
func (r *reader) frameAccess() (a frameAccess, ok bool) {
	ahead := *r
	if !ahead.skip(getStackPointer) {
		return a, false
	}
	if ahead.skip(beforeOffset) {
		digits := ahead.data
		a.offset = ahead.number()
		const maxDigits, sign = 3, 0x40
		if n := len(digits) - len(ahead.data); n == 0 || n > maxDigits || digits[n-1]&sign != 0 || !ahead.skip(afterOffset) {
			return a, false
		}
	}
	first, last := byte(opFirstLoad), byte(opFirstStore-1)
	if value := ahead.data; len(value) > 0 && (value[0] == opConst64 || value[0] == opLocalGet || value[0] == opGlobalGet) {
		ahead.instruction()
		a.value, first, last = value[:len(value)-len(ahead.data)], opFirstStore, opLastStore
	}
	op := ahead.take(1)
	if op == nil || op[0] < first || op[0] > last {
		return a, false
	}
	a.op, a.alignment = op[0], ahead.number()
	a.offset += ahead.number()
	*r = ahead
	return a, true
}
