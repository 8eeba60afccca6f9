package history

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/jsonerr"
)

// line is an entry as it is stored: an event stands as its kind and its fields.
type line struct {
	Entry
	Kind   string          `json:"kind,omitempty"`
	Fields json.RawMessage `json:"event,omitempty"`
}

// Write writes the history as JSON lines: the header, and then the entries.
func (h *History) Write(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	header := h.Header
	header.Version = Version
	if err := encoder.Encode(header); err != nil {
		return err
	}
	var l line
	for _, e := range h.Entries {
		l = line{Entry: e}
		if e.Event != nil {
			fields, err := json.Marshal(e.Event)
			if err != nil {
				return err
			}
			l.Kind, l.Fields = e.Event.Kind(), fields
		}
		if err := encoder.Encode(&l); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Read reads a history that Write or any other program wrote. It skips blank lines and fields that it does not
// know, gives an entry without a time that of the one before, and puts the entries in order of time.
func Read(r io.Reader) (*History, error) {
	var h *History
	err := eachLine(r, true, func(text []byte) (err error) {
		switch text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); {
		case len(text) == 0:
		case h == nil:
			h, err = readHeader(text)
		default:
			err = h.readEntry(text)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if h == nil {
		return nil, errors.New("the history is empty: it must open with a header line")
	}
	h.migrateNodes()
	slices.SortStableFunc(h.Entries, func(a, b Entry) int { return cmp.Compare(a.Time, b.Time) })
	return h, nil
}

// ReadFile is Read for a file, whose name begins any error.
func ReadFile(name string) (*History, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Measuring the lines first spares the memory of one that is too long.
	if info, err := file.Stat(); err == nil && info.Size() > MaxLineBytes {
		if err := eachLine(io.NewSectionReader(file, 0, info.Size()), false, func([]byte) error { return nil }); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	h, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return h, nil
}

func explain(what string, text []byte, err error) error {
	if bytes.IndexByte(text, 0) >= 0 {
		return fmt.Errorf("%s: it is not text; save it as UTF-8, and unpack it if it is compressed", what)
	}
	problem, _ := jsonerr.Explain(text, err)
	return fmt.Errorf("%s: %s", what, problem)
}

func readHeader(text []byte) (*History, error) {
	var h History
	err := json.Unmarshal(text, &h.Header)
	switch {
	case h.Header.Version > Version: // before err, since a newer header may have other types
		return nil, fmt.Errorf("the history has format version %d, and this brokerlab reads up to version %d",
			h.Header.Version, Version)
	case err != nil:
		return nil, explain("not a history header", text, err)
	case h.Header.Version < 1:
		return nil, fmt.Errorf(`a history must open with a header, such as {"version":%d}`, Version)
	}
	return &h, nil
}

func (h *History) readEntry(text []byte) error {
	var previous time.Duration
	if len(h.Entries) > 0 {
		previous = h.Entries[len(h.Entries)-1].Time
	}
	l := line{Entry: Entry{Time: previous}}
	if err := json.Unmarshal(text, &l); err != nil {
		return explain("not a history entry", text, err)
	}
	if l.Type == Event {
		if l.Fields == nil {
			l.Fields = json.RawMessage("{}")
		}
		var err error
		if l.Event, err = event.Decode(l.Kind, l.Fields); err != nil {
			return explain("bad event", l.Fields, err)
		}
	}
	if err := l.validate(); err != nil {
		return err
	}
	if l.Fault != nil {
		l.Fault.migrate()
	}
	h.Entries = append(h.Entries, l.Entry)
	return nil
}
