package main

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var repository = os.DirFS("../..")

func TestEveryMutantStillApplies(t *testing.T) {
	mutants, err := load("chosen.yaml", "drawn.yaml")
	if err != nil || len(mutants) < 60 {
		t.Fatalf("%d mutants, %v", len(mutants), err)
	}
	seen := map[string]bool{}
	for _, m := range mutants {
		file, source, err := m.apply(repository)
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
		}
		if err != nil || seen[m.id()] || m.Old == m.New {
			t.Errorf("%s is listed twice, changes nothing or does not apply: %v", m.id(), err)
		}
		seen[m.id()] = true
	}
}

func packageOf(source string) fs.FS {
	return fstest.MapFS{packages + "/log/any.go": {Data: []byte("package log\n" + source)}}
}

func TestAMutantIsFoundByItsFunctionAndItsText(t *testing.T) {
	root := packageOf("func Read() { _ = a < b }\nfunc (l *Log[T]) Read() { _ = a <\n\tb; _ = a < b }")
	for _, c := range []struct {
		mutant
		want string
	}{
		{mutant{In: "log.Read", Old: "a < b", New: "X"}, "func Read() { _ = X }"},
		{mutant{In: "log.Log.Read", Old: "a < b", Nth: 1, New: "X"}, "Read() { _ = X; _ = a < b }"},
		{mutant{In: "log.Log.Read", Old: "a < b", Nth: 2, New: "X"}, "b; _ = X }"},
		{mutant{In: "log.Log.Read", Old: "a < b"}, "2 times"},
		{mutant{In: "log.Read", Old: "a > b"}, "0 times"},
		{mutant{In: "log.Write", Old: "a < b"}, "no function"},
	} {
		if _, source, err := c.apply(root); !strings.Contains(fmt.Sprint(source, err), c.want) {
			t.Errorf("%+v gave %q, %v", c.mutant, source, err)
		}
	}
}

func TestEveryComparisonAndCallIsASite(t *testing.T) {
	root := packageOf("func f() { if a < b && c == d { g(); h.Emit(e); g() } }")
	sites, err := area{packages: []string{"log"}}.sites(root)
	var got []string
	for _, m := range sites {
		_, source, _ := m.apply(root)
		got = append(got, strings.TrimPrefix(source, "package log\nfunc f() "))
	}
	if want := []string{
		"{ if a >= b && c == d { g(); h.Emit(e); g() } }",
		"{ if a < b && c != d { g(); h.Emit(e); g() } }",
		"{ if a < b && c == d { _ = func() { g() }; h.Emit(e); g() } }",
		"{ if a < b && c == d { g(); h.Emit(e); _ = func() { g() } } }",
	}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyAFindingOrAnArgumentKeepsAMutantFromCountingAgainstTheScore(t *testing.T) {
	baseline := exploration{Permitted: map[string]int{"lost-write: acks=1": 100}}
	for _, c := range []struct {
		json, argument string
		want           outcome
	}{
		{`{"seeds": 7, "findings": [{}]}`, "", caught},
		{`{"seeds": 10, "troubled_seeds": 10}`, "", caught},
		{`{"seeds": 1500, "troubled_seeds": 10}`, "it is", missed},
		{`{"seeds": 1500, "permitted": {"lost-write: acks=1": 120}}`, "", missed},
		{`{"seeds": 1500, "permitted": {"lost-write: acks=1": 120}}`, "it is", harmless},
		{`{"seeds": 1500, "permitted": {"lost-write: acks=1": 160}}`, "it is", permitted},
		{`{"seeds": 1500, "permitted": {"stuck: corruption": 10}}`, "", permitted},
	} {
		var found exploration
		if err := json.Unmarshal([]byte(c.json), &found); err != nil {
			t.Fatal(err)
		}
		if got, _ := outcomeOf(mutant{Harmless: c.argument}, found, baseline); got != c.want {
			t.Errorf("%s gave %s, want %s", c.json, got, c.want)
		}
	}
	for s, want := range map[score]bool{{caught: 9, missed: 1, harmless: 5}: true, {caught: 8, missed: 1}: false, {caught: 99, permitted: 1}: false} {
		if s.meetsTarget() != want {
			t.Errorf("%v: want %v", s, want)
		}
	}
}
