package spec

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/scenarios/internal/document"
)

// override is one PATH=VALUE. It changes the document before that is decoded, so that it is checked as a file is.
type override struct {
	origin document.Origin
	value  string
}

func applySet(root *document.Node, set string) error {
	path, value, ok := strings.Cut(set, "=")
	o := override{document.Origin{Source: fmt.Sprintf("--set %.200s", set)}, value}
	if !ok {
		return o.origin.Errorf("expected PATH=VALUE, such as producers.config.acks=all")
	}
	return o.apply(root, reflect.TypeFor[Scenario](), strings.TrimSpace(path))
}

// apply follows path from n, which is to be decoded as a t.
func (o override) apply(n *document.Node, t reflect.Type, path string) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[Zones]() {
		t = reflect.TypeOf(Zones{}.Nodes)
	}
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
		return o.applyToEntries(n, t.Elem(), path)
	}
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
		return o.origin.Errorf("%s has no keys under it", n.Key)
	}
	if n.Kind == document.Null {
		n.Kind = document.Map
	}
	if n.Kind != document.Map {
		return n.Errorf("expected keys and values, not %s", n.Describe())
	}
	if t == reflect.TypeFor[Config]() {
		n.Put(&document.Node{Origin: o.origin, Kind: document.Scalar, Key: path, Text: o.value})
		return nil
	}
	key, rest, deeper := strings.Cut(path, ".")
	field, known := reflect.StructField{}, true
	if t.Kind() == reflect.Map {
		field.Type = t.Elem()
	} else {
		field, known = fieldByKey(t, key)
	}
	if !deeper {
		return o.put(n, key, known && field.Type.Kind() == reflect.String)
	}
	if !known {
		return o.origin.Errorf("%w", unknownKey(t, key))
	}
	if n.Child(key) == nil {
		n.Put(&document.Node{Origin: o.origin, Key: key})
	}
	return o.apply(n.Child(key), field.Type, rest)
}

// applyToEntries acts on every entry of a list, or on one if the path starts with its index.
func (o override) applyToEntries(list *document.Node, t reflect.Type, path string) error {
	entries := list.Children
	if list.Kind != document.List || len(entries) == 0 {
		return o.origin.Errorf("the scenario has no list of %s", list.Key)
	}
	first, rest, _ := strings.Cut(path, ".")
	if index, err := strconv.Atoi(first); err == nil {
		if index < 0 || index >= len(entries) || rest == "" {
			return o.origin.Errorf("expected %s.N.KEY, with N from 0 to %d", list.Key, len(entries)-1)
		}
		entries, path = entries[index:index+1], rest
	}
	for _, entry := range entries {
		if err := o.apply(entry, t, path); err != nil {
			return err
		}
	}
	return nil
}

// put takes text as it is, and anything else as YAML.
func (o override) put(parent *document.Node, key string, isText bool) error {
	node := &document.Node{Origin: o.origin, Kind: document.Scalar, Text: o.value}
	if !isText {
		var err error
		if node, err = document.ParseValue(o.origin.Source, o.value); err != nil {
			return err
		}
	}
	node.Key = key
	parent.Put(node)
	return nil
}
