package guest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// The sections and opcodes of WebAssembly that meter reads or writes.
const (
	importSection, globalSection, codeSection = 2, 6, 10

	opBlock, opLoop, opIf, opEnd, opCall = 0x02, 0x03, 0x04, 0x0b, 0x10
	opLocalSet, opGlobalGet, opGlobalSet = 0x21, 0x23, 0x24
	opConst, opIsZero, opSubtract        = 0x41, 0x45, 0x6b
	noResult, typeI32, mutable           = 0x40, 0x7f, 1

	// goroutineGlobal is where Go keeps its g.
	goroutineGlobal = 2
)

// meter makes a module count its jumps, and call the import tick whenever the count that this last returned is used up.
// That gives the host a hold on code which makes no call, and unlike a timer it does so at the same place in every replay.
//
// It need decode little, because Go compiles each function to one loop around a switch, through which all jumps pass.
func meter(module []byte) ([]byte, error) {
	const headerBytes = 8
	r, metered := reader{data: module}, slices.Clone(module[:min(headerBytes, len(module))])
	var count []byte
	tick := -1
	for r.take(headerBytes); len(r.data) > 0; {
		id, body := r.number(), reader{data: r.take(r.number())}
		section := body.data
		switch id {
		case importSection:
			for i := range body.number() { // Go imports only functions.
				if from, name := body.take(body.number()), body.take(body.number()); string(from) == labModule && string(name) == "tick" {
					tick = i
				}
				body.number()
				body.number()
			}
		case globalSection:
			fuel := body.number()
			section = slices.Concat(encoded(fuel+1), body.data, []byte{typeI32, mutable, opConst, 1, opEnd})
			get, set := append([]byte{opGlobalGet}, encoded(fuel)...), append([]byte{opGlobalSet}, encoded(fuel)...)
			count = slices.Concat(get, []byte{opIsZero, opIf, noResult, opGlobalGet, goroutineGlobal, opCall}, encoded(tick), set, []byte{opEnd},
				get, []byte{opConst, 1, opSubtract}, set)
		case codeSection:
			functions := body.number()
			section = encoded(functions)
			for range functions {
				section = appendSized(section, atLoop(body.take(body.number()), count))
			}
		}
		metered = appendSized(append(metered, byte(id)), section)
		r.short = r.short || body.short
	}
	if r.short || tick < 0 || count == nil {
		return nil, errors.New("its module is not laid out as Go 1.26 would")
	}
	return metered, nil
}

// atLoop puts code at the head of a function's loop. One without jumps has none.
func atLoop(function, code []byte) []byte {
	r := reader{data: function}
	for range 2 * r.number() { // the count and the type of each run of locals
		r.number()
	}
	for {
		op := r.take(1)
		if !bytes.ContainsAny(op, string([]byte{opBlock, opLoop, opLocalSet, opGlobalGet})) {
			return function
		}
		if r.number(); op[0] == opLoop {
			return slices.Concat(function[:len(function)-len(r.data)], code, r.data)
		}
	}
}

func encoded(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func appendSized(to, data []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(data))), data...)
}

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

func (r *reader) number() int {
	value, size := binary.Uvarint(r.data)
	if size <= 0 {
		size = -1
	}
	r.take(size)
	return int(uint32(value))
}
