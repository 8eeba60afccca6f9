package scenarios

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

//go:embed library/*.yaml
var library embed.FS

// Names lists the built-in scenarios.
func Names() []string {
	names, _ := fs.Glob(library, "library/*.yaml") // only a malformed pattern fails
	for i, file := range names {
		names[i] = strings.TrimSuffix(path.Base(file), ".yaml")
	}
	return names
}

// Source is the YAML of a built-in scenario.
func Source(name string) ([]byte, error) {
	data, err := library.ReadFile("library/" + name + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("no built-in scenario is named %q%s", name, libraryHint(name))
	}
	return data, nil
}

// BuiltIn is a built-in scenario, changed by each PATH=VALUE of sets.
func BuiltIn(name string, sets ...string) (*Scenario, error) {
	data, err := Source(name)
	if err != nil {
		return nil, err
	}
	return Parse(name+".yaml", data, sets...)
}

func libraryHint(name string) string {
	return suggest.Hint(strings.TrimSuffix(name, ".yaml"), Names())
}
