package guest

import (
	"bytes"
	"encoding/binary"
)

// The sections and opcodes of WebAssembly that are read or written here.
const (
	importSection, globalSection, codeSection, dataSection = 2, 6, 10, 11

	opBlock, opLoop, opIf, opEnd, opCall, opDrop                 = 0x02, 0x03, 0x04, 0x0b, 0x10, 0x1a
	opBranch, opBranchIf, opBranchTable                          = 0x0c, 0x0d, 0x0e
	opLocalGet, opLocalSet, opLocalTee, opGlobalGet, opGlobalSet = 0x20, 0x21, 0x22, 0x23, 0x24
	opFirstLoad, opLoadByte, opFirstStore, opLastStore           = 0x28, 0x2d, 0x36, 0x3e
	opConst, opConst64, opIsZero, opSubtract                     = 0x41, 0x42, 0x45, 0x6b
	noResult, typeI32, mutable                                   = 0x40, 0x7f, 1
)

func appendNumber(to []byte, n int) []byte { return binary.AppendUvarint(to, uint64(n)) }
func encoded(n int) []byte                 { return appendNumber(nil, n) }
func appendSized(to, data []byte) []byte   { return append(appendNumber(to, len(data)), data...) }

type reader struct {
	data  []byte
	short bool
}

func (r *reader) take(n int) (taken []byte) {
	if n < 0 || n > len(r.data) {
		r.data, r.short = nil, true
		return nil
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

// skip passes some bytes, if they come next.
func (r *reader) skip(next []byte) (skipped bool) {
	r.data, skipped = bytes.CutPrefix(r.data, next)
	return skipped
}

// number passes a LEB128 of any size, and returns its lowest 28 bits.
func (r *reader) number() (value int) {
	for i, digit := range r.data {
		if i < 4 {
			value |= int(digit&0x7f) << (7 * i)
		}
		if digit < 0x80 {
			r.data = r.data[i+1:]
			return value
		}
	}
	r.data, r.short = nil, true
	return 0
}

func (r *reader) skipLocals() {
	for range 2 * r.number() { // the count and the type of each run of locals
		r.number()
	}
}

// instruction passes one of those that Go emits, and returns its first operand, if that is a small number.
func (r *reader) instruction() (op byte, operand int) {
	const (
		callIndirect, memorySize, constFloat32, constFloat64, extended = 0x11, 0x3f, 0x43, 0x44, 0xfc
		memoryCopy, memoryFill                                         = 10, 11
	)
	if taken := r.take(1); taken != nil {
		op = taken[0]
	}
	switch {
	case op == opBlock, op == opLoop, op == opIf, op == opBranch, op == opBranchIf, op == opCall, opLocalGet <= op && op <= opGlobalSet, memorySize <= op && op <= opConst64:
		operand = r.number()
	case op == callIndirect, opFirstLoad <= op && op <= opLastStore:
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
