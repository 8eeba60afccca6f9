package guest

import (
	"encoding/binary"
	"errors"
	"slices"
)

// The sections and opcodes of WebAssembly that meter reads or writes.
const (
	importSection, globalSection, codeSection = 2, 6, 10

	opBlock, opLoop, opIf, opEnd, opCall             = 0x02, 0x03, 0x04, 0x0b, 0x10
	opLocalGet, opLocalSet, opGlobalGet, opGlobalSet = 0x20, 0x21, 0x23, 0x24
	opBranch, opBranchTable                          = 0x0c, 0x0e
	opConst, opIsZero, opSubtract                    = 0x41, 0x45, 0x6b
	noResult, typeI32, mutable                       = 0x40, 0x7f, 1

	// goroutineGlobal is where Go keeps its g.
	goroutineGlobal = 2
)

// meter makes a module count its calls and backward jumps, and call the import tick whenever the count that this last returned is used up.
// That gives the host a hold on code which makes no call, and unlike a timer it does so at the same place in every replay.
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
				section = appendSized(section, rewriteJumps(body.take(body.number()), count))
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

// number passes a LEB128 of any size, and returns its lowest 28 bits.
func (r *reader) number() (value int) {
	for shift := 0; ; shift += 7 {
		digit := r.take(1)
		if digit == nil {
			return 0
		}
		if shift < 28 {
			value |= int(digit[0]&0x7f) << shift
		}
		if digit[0] < 0x80 {
			return value
		}
	}
}
