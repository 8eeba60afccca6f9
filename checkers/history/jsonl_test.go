package history_test

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

const file = `{"version":1,"scenario":"<small>","seed":7,"duration_ns":9,"topics":[{"name":"orders","partitions":1}]}
{"time_ns":-5,"type":"event","client":"broker-1","kind":"became-leader","event":{"topic":"orders","partition":0,"broker":1,"epoch":2,"end_offset":3}}
{"time_ns":1,"type":"invoke","op":"send","id":1,"client":"shop","topic":"orders","records":[{"id":"a","sum":4}]}
{"time_ns":2,"type":"ok","op":"send","id":1,"client":"shop","node":1,"epoch":2,"topic":"orders","offset":3,"attempts":1}
{"time_ns":3,"type":"fault","fault":{"id":1,"phase":"injected","verb":"kill","nodes":["broker-1"],"text":"kill broker-1"}}
{"time_ns":4,"type":"final-read","topic":"orders","offset":3,"records":[{"offset":3,"id":"a","sum":4}]}
`

func read(t *testing.T, text string) *history.History {
	t.Helper()
	h, err := history.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestAHistoryIsWrittenAsItWasRead(t *testing.T) {
	h := read(t, file)
	want := event.BecameLeader{TopicPartition: event.TopicPartition{Topic: "orders"}, Broker: 1, Epoch: 2, EndOffset: 3}
	if h.Lines[0].Event != want {
		t.Errorf("the event is %#v", h.Lines[0].Event)
	}
	var written strings.Builder
	if err := h.Write(&written); err != nil || written.String() != file {
		t.Errorf("got %v and\n%s", err, written.String())
	}
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	lines := strings.Split(file, "\n")
	lines[2], lines[5] = lines[5], lines[2]
	for name, text := range map[string]string{
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"),
		"UTF-16":           asUTF16(file),
		"a long line":      strings.Replace(file, `{"time_ns"`, `{"note":"`+strings.Repeat("x", 3<<20)+`","time_ns"`, 1),
		"blank lines":      "\n" + strings.ReplaceAll(file, "\n", " \t\n\n"),
		"no last newline":  strings.TrimSpace(file),
		"fields of others": strings.ReplaceAll(file, `{"time_ns"`, `{"thread":3,"time_ns"`),
		"out of order":     strings.Join(lines, "\n"),
	} {
		if !sameHistory(read(t, text), read(t, file)) {
			t.Errorf("%s: the history differs", name)
		}
	}
}

func TestAnEntryWithoutATimeKeepsItsPlace(t *testing.T) {
	h := read(t, file+`{"type":"revoke"}`)
	if last := h.Lines[len(h.Lines)-1]; last.Type != history.Revoke || last.Time != 4 {
		t.Errorf("the last entry is %+v", last)
	}
}

func TestBadInputIsRefusedWithItsLine(t *testing.T) {
	const header = `{"version":1}` + "\n\n"
	for text, want := range map[string]string{
		" \n":                          "the history is empty",
		"name: steady":                 "line 1: not a history header",
		`{"type":"ok"}`:                "line 1: a history must open with a header",
		`{"version":2,"topics":"new"}`: "line 1: the history has format version 2",

		header + `{"type":"ok","op":"se`:                          "line 3: not a history entry: not valid JSON: it ends too soon",
		header + `{"type":"ok","offset":"1"}`:                     `line 3: not a history entry: "offset" must be a whole number, not a string`,
		header + `{"type":"ok","partition":4000000000}`:           `"partition" must be a whole number up to 2147483647, not 4000000000`,
		header + `{"type":"ok",}`:                                 "not valid JSON: remove the comma before }",
		"\x1f\x8b\x00\x00":                                        "it is not text",
		header + `{"type":"info"}`:                                `line 3: unknown type "info"`,
		header + `{"type":"ok","op":"write"}`:                     `line 3: unknown op "write"`,
		header + `{"type":"invoke","op":"send"}`:                  "line 3: the invoke of a send needs exactly one record",
		header + `{"type":"invoke","op":"send","records":[{}]}`:   `line 3: a record that is sent needs an "id"`,
		header + `{"type":"ok","op":"poll"}`:                      `line 3: the entry needs a "topic"`,
		header + `{"type":"fault"}`:                               `line 3: an entry of type fault needs a "fault"`,
		header + `{"type":"fault","fault":{"phase":"x"}}`:         `line 3: unknown phase "x"`,
		header + `{"type":"event","kind":"eclipse"}`:              `line 3: bad event: unknown event kind "eclipse"`,
		header + `{"type":"event","kind":"warning","event":[12]}`: "line 3: bad event: it must be an object, not a list",
	} {
		if _, err := history.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func asUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestALineThatIsTooLongIsRefusedWithoutBeingHeld(t *testing.T) {
	name := filepath.Join(t.TempDir(), "history.jsonl")
	if err := errors.Join(os.WriteFile(name, []byte(`{"version":1}`+"\n"), 0o644), os.Truncate(name, history.MaxLineBytes+100)); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := history.ReadFile(name)
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "line 2: it is longer than 1 GiB") || spent > 16<<20 {
		t.Errorf("got %v, for %d bytes of memory", err, spent)
	}
}

func sameHistory(a, b *history.History) bool {
	return reflect.DeepEqual(a.Header, b.Header) && reflect.DeepEqual(a.Entries(), b.Entries())
}
