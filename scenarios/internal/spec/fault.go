package spec

import (
	"reflect"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/document"
)

// Fault is something that goes wrong, and when.
type Fault = fault.Fault

func decodeFault(n *document.Node, v reflect.Value) error {
	var verbs []*document.Node
	keys := *n
	keys.Children = nil
	for _, entry := range n.Children {
		if slices.Contains(fault.VerbNames(), entry.Key) {
			verbs = append(verbs, entry)
		} else {
			keys.Children = append(keys.Children, entry)
		}
	}
	if err := decodeStruct(&keys, "a fault", v); err != nil {
		return err
	}
	switch {
	case len(verbs) == 0:
		return n.Errorf("a fault needs a verb, such as \"kill: broker-1\"")
	case len(verbs) > 1:
		return verbs[1].Errorf("a fault has one verb; put %s in another fault than %s", verbs[1].Key, verbs[0].Key)
	case n.Child("at") == nil && n.Child("every") == nil && n.Child("on") == nil:
		return n.Errorf("a fault needs at, every or on, such as \"at: 5s\"")
	}
	verb, f := verbs[0], v.Addr().Interface().(*Fault)
	f.Verb = verb.Key
	if fault.VerbOf(f.Verb).Object != fault.OnSides {
		return decode(verb, f.Verb, reflect.ValueOf(&f.Who).Elem())
	}
	return decode(verb, f.Verb, reflect.ValueOf(&f.Sides).Elem())
}

// marshalFault writes the fault on one line, with its verb as a key.
func marshalFault(f Fault) ([]byte, error) {
	var entries yaml.MapSlice
	for field, value := range reflect.ValueOf(f).Fields() {
		key := keyOf(field)
		if value.IsZero() && (key != "at" || f.On != "" || f.Every != 0) || field.Name == "Verb" {
			continue
		}
		if key == "-" {
			key = f.Verb
		}
		if value.Type() == reflect.TypeFor[[]string]() && value.Len() == 1 {
			value = value.Index(0)
		}
		entries = append(entries, yaml.MapItem{Key: key, Value: value.Interface()})
	}
	return yaml.MarshalWithOptions(entries, yaml.Flow(true))
}
