package guest

import (
	"errors"
	"slices"
)

// goroutineGlobal is where Go keeps its g.
const goroutineGlobal = 2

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
				section = appendSized(section, rewriteJumps(shareFrameChecks(body.take(body.number())), count))
			}
		case dataSection:
			section = joinSegments(&body)
		}
		metered = appendSized(append(metered, byte(id)), section)
		r.short = r.short || body.short
	}
	if r.short || tick < 0 || count == nil {
		return nil, errors.New("its module is not laid out as Go 1.26 would")
	}
	return metered, nil
}

// joinSegments makes one of the 100,000 in which Go leaves out its data's zeros, since wazero is slow to place each.
func joinSegments(r *reader) []byte {
	var image []byte
	for range r.number() {
		r.skip([]byte{0, opConst})
		address := r.number()
		r.skip([]byte{opEnd})
		data := r.take(r.number())
		image = append(image, make([]byte, max(address+len(data)-len(image), 0))...)
		copy(image[address:], data)
	}
	return appendSized([]byte{1, 0, opConst, 0, opEnd}, image)
}
