package checkers

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers/history"
)

func TestEveryKindHasItsWholeRowAndItsDocs(t *testing.T) {
	source, err := os.ReadFile("kinds.go")
	page, pageErr := os.ReadFile("../docs/reference/checkers.md")
	if err := errors.Join(err, pageErr); err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`Kind = "(.*)"`).FindAllStringSubmatch(string(source), -1)
	if len(declared) != len(kinds) {
		t.Errorf("%d kinds are declared, and %d have a row", len(declared), len(kinds))
	}
	finders := map[uintptr]bool{0: true}
	for _, name := range declared {
		row := Kind(name[1]).row()
		finder := reflect.ValueOf(row.find).Pointer()
		if finders[finder] || row.meaning == "" || row.one == "" || strings.Count(row.several, "%") != 1 || !strings.Contains(row.several, "%d") {
			t.Errorf("%s lacks some words or a detector of its own: %+v", name[1], row)
		}
		if finders[finder] = true; !strings.Contains(string(page), "\n| `"+name[1]+"` | ") {
			t.Errorf("docs/reference/checkers.md does not list %s", name[1])
		}
	}
}

func TestOnlyAPermittedAnomalyThatIsForeseenOrANotePasses(t *testing.T) {
	for _, kind := range Kinds() {
		permitted, name := Anomaly{Kind: kind, PermittedBy: "acks=1"}, []string{string(kind)}
		if permitted.Fails(history.Header{}) == kind.IsNote() || permitted.Fails(history.Header{Allow: name}) || permitted.Fails(history.Header{Expect: name}) ||
			!(Anomaly{Kind: kind}).Fails(history.Header{Allow: name, Expect: name}) {
			t.Errorf("%s is misjudged", kind)
		}
	}
}
