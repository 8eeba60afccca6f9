package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/jsonerr"
)

// stored is an entry as it is stored: an event stands as its kind and its fields.
type stored struct {
	Entry
	Kind   string          `json:"kind,omitempty"`
	Fields json.RawMessage `json:"event,omitempty"`
}

// Read reads a history that Write or any other program wrote. It skips blank lines and fields that it does not
// know, gives an entry without a time that of the one before, and puts the entries in order of time.
func Read(r io.Reader) (*History, error) {
	var h *History
	var entries reader
	err := eachLine(r, true, func(text []byte) (err error) {
		switch text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); {
		case len(text) == 0:
		case h == nil:
			h, err = readHeader(text)
		default:
			err = entries.read(text)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if h == nil {
		return nil, errors.New("the history is empty: it must open with a header line")
	}
	h.Lines = entries.close(0)
	h.migrateNodes()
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

// reader packs the entries of a file.
type reader struct {
	packer
	last stored
}

func (r *reader) read(text []byte) error {
	l := &r.last
	*l = stored{Entry: Entry{Time: l.Time}}
	if err := json.Unmarshal(text, l); err != nil {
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
	r.add(&l.Entry)
	return nil
}
