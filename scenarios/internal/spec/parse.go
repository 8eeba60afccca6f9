package spec

import (
	"cmp"
	"errors"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/brokerlab/brokerlab/scenarios/internal/document"
)

// Parse reads a scenario, applies each PATH=VALUE of sets, and validates the outcome. An error starts with the file
// and line, or the PATH=VALUE, that is at fault.
func Parse(file string, data []byte, sets []string) (*Scenario, error) {
	return parse(file, data, sets, problemsOf)
}

func parse(file string, data []byte, sets []string, problemsOf func(*Scenario) []problem) (*Scenario, error) {
	root, err := parseDocument(file, data)
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		if err := applySet(root, set); err != nil {
			return nil, err
		}
	}
	s := &Scenario{Seed: 1}
	if err := decode(root, "a scenario", reflect.ValueOf(s).Elem()); err != nil {
		return nil, err
	}
	s.Name = cmp.Or(s.Name, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	var located []error
	for _, p := range problemsOf(s) {
		located = append(located, locate(root, p.path).Errorf("%s", p.text))
	}
	if len(located) > 0 {
		return nil, errors.Join(located...)
	}
	return s, nil
}

func parseDocument(file string, data []byte) (*document.Node, error) {
	whole := document.Origin{Source: file}
	if len(data) > MaxFileBytes {
		return nil, whole.Errorf("a scenario may have at most %d KiB", MaxFileBytes>>10)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, whole.Errorf("not UTF-8 text; save it as UTF-8")
	}
	return document.ParseFile(file, text)
}

// locate is the origin of the value at path or, if that was left out, of the nearest thing around it.
func locate(n *document.Node, p path) document.Origin {
	for _, step := range p {
		next := n.Child(step)
		if index, err := strconv.Atoi(step); err == nil && n.Kind == document.List && index < len(n.Children) {
			next = n.Children[index]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n.Origin
}

// Marshal writes YAML that Parse reads back as s.
func Marshal(s *Scenario) ([]byte, error) {
	return yaml.MarshalWithOptions(withoutPasswords(*s), yaml.IndentSequence(true), yaml.CustomMarshaler(marshalFault), yaml.CustomMarshaler(marshalZones))
}
