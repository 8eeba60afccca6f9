package history_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// variants lists copies of a struct, each with one field changed. So a new field that lines do not keep fails the test.
func variants[T history.Entry | history.Record](t *testing.T, base T) (all []T) {
	for i := range reflect.TypeOf(base).NumField() {
		changed := base
		switch field := reflect.ValueOf(&changed).Elem().Field(i); {
		case field.CanInt():
			field.SetInt(field.Int() + 1)
		case field.CanUint():
			field.SetUint(field.Uint() + 1)
		case field.Kind() == reflect.String:
			field.SetString(field.String() + `<é\,"id":1`)
		case field.Kind() == reflect.Bool:
			field.SetBool(true)
		case field.Kind() == reflect.Pointer:
			field.Set(reflect.New(field.Type().Elem()))
		case field.Kind() == reflect.Slice:
			field.Set(reflect.MakeSlice(field.Type(), 2, 2))
		case field.Type() == reflect.TypeFor[history.Node]():
			field.Set(reflect.ValueOf(history.NodeOf(0)))
		case field.Type() != reflect.TypeFor[event.Event]():
			t.Fatalf("no variant of a %v", field.Type())
		}
		all = append(all, changed)
	}
	return all
}

func TestLinesKeepAndWriteEveryFieldOfEntriesThatDifferInOne(t *testing.T) {
	record := history.Record{ID: "a", Key: "k", Sum: 1}
	base := history.Entry{Type: history.Invoke, Op: history.OpSend, ID: 1, Records: []history.Record{record}}
	others := variants(t, base)
	for _, r := range variants(t, record) {
		others = append(others, history.Entry{Type: base.Type, Op: base.Op, Records: []history.Record{r}})
	}
	for _, n := range []int64{-1, math.MaxUint32, math.MaxUint32 + 1, math.MaxInt64} {
		others = append(others, history.Entry{Type: base.Type, Op: base.Op, ID: n, Batch: n, Offset: n})
	}
	for _, other := range others {
		h := history.Of(history.Header{Version: history.Version}, base, other)
		if got := h.Entries(); !reflect.DeepEqual(got, []history.Entry{base, other}) {
			t.Errorf("%+v came back as %+v", other, got[1])
		}
		var got, want bytes.Buffer
		plain := json.NewEncoder(&want)
		plain.SetEscapeHTML(false)
		if err := errors.Join(h.Write(&got), plain.Encode(h.Header), plain.Encode(base), plain.Encode(other)); err != nil || got.String() != want.String() {
			t.Errorf("%v\n got %swant %s", err, &got, &want)
		}
	}
}

func TestAReadSharesItsSendsContentOnlyIfTheyAgree(t *testing.T) {
	entries := []history.Entry{
		{Type: history.Invoke, Op: history.OpSend, Records: []history.Record{{ID: "a", Key: "k", Sum: 1, Size: 9, Source: "in"}}},
		{Type: history.OK, Op: history.OpPoll, Records: []history.Record{{ID: "a", Key: "k", Sum: 1}, {ID: "a", Key: "k", Sum: 2}, {ID: "b"}}},
	}
	h := history.Of(history.Header{}, entries...)
	sent, read := h.Lines[0].Records[0], h.Lines[1].Records
	if read[0].Content != sent.Content || read[1].Content == sent.Content || read[1].Number != sent.Number || read[2].Number == sent.Number {
		t.Errorf("sent %+v, and read %+v, %+v and %+v", sent.Content, read[0].Content, read[1].Content, read[2].Content)
	}
	if got := h.Entries(); !reflect.DeepEqual(got, entries) {
		t.Errorf("got %+v", got)
	}
}
