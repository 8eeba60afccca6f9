package history

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strconv"
)

// Write writes the history as JSON lines: the header, and then the entries.
func (h *History) Write(w io.Writer) error {
	header := h.Header
	header.Version = Version
	e := lineEncoder{lines: map[*shared]form{}, records: map[traits]form{}}
	out := bufio.NewWriterSize(w, 1<<18)
	_, err := out.Write(e.encode(header))
	var text []byte
	for i := 0; i < len(h.Lines) && err == nil && e.err == nil; i++ {
		text = e.appendLine(text[:0], &h.Lines[i])
		_, err = out.Write(text)
	}
	return cmp.Or(e.err, err, out.Flush())
}

// lineEncoder has package json encode what lines share, once, and fills in the rest for each. Encoding whole entries
// would take a tenth of the time of a simulated run.
type lineEncoder struct {
	lines   map[*shared]form
	records map[traits]form
	err     error
}

// form is the text of a JSON object, around the members that were cut out of it.
type form [][]byte

// formOf cuts out some members, given in their order. No string can hold one, since JSON escapes its quotes.
func formOf(text []byte, members ...string) (f form) {
	for _, member := range members {
		before, after, _ := bytes.Cut(text, []byte(member))
		f, text = append(f, before), after
	}
	return append(f, text)
}

// encode ends in a newline.
func (e *lineEncoder) encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	e.err = cmp.Or(e.err, encoder.Encode(value))
	return text.Bytes()
}

func (e *lineEncoder) formOfLine(s *shared) form {
	f := e.lines[s]
	if f != nil {
		return f
	}
	whole := stored{Entry: *s}
	whole.ID, whole.Offset, whole.Batch, whole.Records = 1, 1, 1, []Record{{}}
	if s.Event != nil {
		var err error
		whole.Kind = s.Event.Kind()
		whole.Fields, err = json.Marshal(s.Event)
		e.err = cmp.Or(e.err, err)
	}
	f = formOf(e.encode(whole), `{"time_ns":0`, `,"id":1`, `,"offset":1,"batch":1`, `,"records":[{"id":""}]`)
	if s.isOrdinary() {
		e.lines[s] = f
	}
	return f
}

func (e *lineEncoder) appendLine(dst []byte, l *Line) []byte {
	f := e.formOfLine(l.shared)
	dst = append(strconv.AppendInt(append(dst, `{"time_ns":`...), int64(l.Time), 10), f[1]...)
	dst = append(appendNumber(dst, `,"id":`, l.ID()), f[2]...)
	dst = appendNumber(dst, `,"offset":`, l.Offset)
	dst = append(appendNumber(dst, `,"batch":`, l.Batch()), f[3]...)
	if len(l.Records) > 0 {
		dst = append(dst, `,"records":[`...)
		for _, r := range l.Records {
			dst = append(e.appendRecord(dst, r, r.traitsIn(l)), ',')
		}
		dst[len(dst)-1] = ']'
	}
	return append(dst, f[4]...)
}

func (e *lineEncoder) appendRecord(dst []byte, r Placed, t traits) []byte {
	f := e.records[t]
	if f == nil {
		f = formOf(e.encode(Record{Key: t.Key, Sum: 1, Size: t.Size, Tombstone: t.Tombstone, Source: t.Source}), `{"id":""`, `,"sum":1`, "\n")
		if len(e.records) < maxRecordForms {
			e.records[t] = f
		}
	}
	if dst = append(dst, '{'); r.Offset != 0 {
		dst = append(appendNumber(dst, `"offset":`, r.Offset), ',')
	}
	if dst = append(dst, `"id":`...); isPlain(r.ID) {
		dst = append(append(append(dst, '"'), r.ID...), '"')
	} else {
		dst = append(dst, bytes.TrimSpace(e.encode(r.ID))...)
	}
	return append(appendNumber(append(dst, f[1]...), `,"sum":`, int64(r.Sum)), f[2]...)
}

// maxRecordForms bounds the memory for records whose keys or sources all differ.
const maxRecordForms = 1 << 16

// appendNumber leaves out a member that is 0.
func appendNumber(dst []byte, name string, n int64) []byte {
	if n == 0 {
		return dst
	}
	return strconv.AppendInt(append(dst, name...), n, 10)
}

// isPlain reports whether JSON needs no escape for a text.
func isPlain(text string) bool {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
