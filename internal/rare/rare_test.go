package rare

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryPathIsListedAndCountedInTheBroker(t *testing.T) {
	broker, used := os.DirFS("../../broker"), map[string]bool{}
	use := regexp.MustCompile(`(?:Emit|count)\(rare\.(\w+)\)`)
	err := fs.WalkDir(broker, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(broker, name)
		for _, match := range use.FindAllSubmatch(source, -1) {
			used[strings.ToLower(string(match[1]))] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range All() {
		constant := strings.ReplaceAll(name, "-", "")
		if !used[constant] {
			t.Errorf("%s is listed twice, or the broker never counts it", name)
		}
		delete(used, constant)
	}
	for constant := range used {
		t.Errorf("the broker counts %s, which All does not list", constant)
	}
}
