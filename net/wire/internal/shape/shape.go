// Package shape counts the entries of an encoded request without allocating for them.
//
// kmsg makes each array as long as its count claims before it reads an element, and an element that is one byte on
// the wire may be a hundred in memory. A request therefore has to be measured before kmsg sees it.
package shape

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
)

type kind int8

const (
	fixed kind = iota
	text
	blob
	array
	structure
	optional
	tags
)

// part is the layout of one value on the wire.
type part struct {
	kind kind
	// bytes is the size of a fixed part.
	bytes int
	// inner is a structure's fields, or the one part that an array or an optional holds.
	inner []part
}

// Request is the layout of one version of one API's request.
type Request struct {
	body     part
	flexible bool
}

// taggedBytesPerEntry prices a tagged field by its size, since it may hold arrays and tags of its own.
const taggedBytesPerEntry = 4

var errCutShort = errors.New("it ends before its fields do")

// Check refuses a body that is cut short, or that has more than maxEntries array elements and tagged fields in all.
func (r Request) Check(body []byte, maxEntries int) error {
	w := walk{Reader: kbin.Reader{Src: body}, flexible: r.flexible, leftEntries: maxEntries}
	w.skip(r.body)
	switch {
	case w.leftEntries < 0:
		return fmt.Errorf("it lists more than %d entries", maxEntries)
	case !w.Ok():
		return errCutShort
	}
	return nil
}

type walk struct {
	kbin.Reader
	flexible    bool
	leftEntries int
}

func (w *walk) going() bool { return w.Ok() && w.leftEntries >= 0 }

func (w *walk) skip(p part) {
	switch p.kind {
	case fixed:
		w.Span(p.bytes)
	case text, blob:
		w.Span(w.length(p.kind))
	case array:
		count := w.length(array)
		for w.leftEntries -= count; count > 0 && w.going(); count-- {
			w.skip(p.inner[0])
		}
	case structure:
		for _, field := range p.inner {
			w.skip(field)
		}
	case optional:
		if w.Int8() != -1 {
			w.skip(p.inner[0])
		}
	case tags:
		for count := w.Uvarint(); count > 0 && w.going(); count-- {
			_, size := w.Uvarint(), int(w.Uvarint())
			w.Span(size)
			w.leftEntries -= 1 + size/taggedBytesPerEntry
		}
	}
}

// length reads the prefix of a text, a blob or an array. A null one is empty.
func (w *walk) length(of kind) int {
	switch {
	case w.flexible:
		return max(int(w.Uvarint())-1, 0)
	case of == text:
		return max(int(w.Int16()), 0)
	default:
		return max(int(w.Int32()), 0)
	}
}
