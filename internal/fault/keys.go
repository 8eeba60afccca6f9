package fault

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/jsonerr"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// Key is one of the keys that only some verbs take.
type Key struct {
	// Name is as scenario files and flags spell it.
	Name string
	// Help describes it as a flag, with the name of its value in back quotes.
	Help    string
	example string
	field   int
}

var allKeys = func() (found []Key) {
	for field := range reflect.TypeFor[Fault]().Fields() {
		if help := field.Tag.Get("help"); help != "" {
			found = append(found, Key{field.Tag.Get("yaml"), strings.ReplaceAll(help, "~", "`"), field.Tag.Get("example"), field.Index[0]})
		}
	}
	return found
}()

// Keys lists every key.
func Keys() []Key { return slices.Clone(allKeys) }

// In is the key's field in a fault.
func (k Key) In(f *Fault) reflect.Value { return reflect.ValueOf(f).Elem().Field(k.field) }

func (k Key) isGiven(f Fault) bool { return isGiven(k.In(&f)) }

func isGiven(value reflect.Value) bool {
	return !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0)
}

// MarshalJSON writes the fault as the HTTP API takes it.
func (f Fault) MarshalJSON() ([]byte, error) {
	object := map[string]json.RawMessage{}
	for field, value := range reflect.ValueOf(f).Fields() {
		name := field.Tag.Get("json")
		if name == "" || !isGiven(value) {
			continue
		}
		if duration, ok := reflect.TypeAssert[time.Duration](value); ok {
			value = reflect.ValueOf(duration.String())
		}
		var err error
		if object[name], err = json.Marshal(value.Interface()); err != nil {
			return nil, err
		}
	}
	return json.Marshal(object)
}

// UnmarshalJSON reads durations as texts with a unit, takes a lone name for a list of one, and refuses unknown keys.
func (f *Fault) UnmarshalJSON(data []byte) error {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err != nil {
		return err
	}
	var known []string
	for field, value := range reflect.ValueOf(f).Elem().Fields() {
		name := field.Tag.Get("json")
		if name == "" {
			continue
		}
		known = append(known, name)
		text, given := object[name]
		if delete(object, name); !given || string(text) == "null" || string(text) == `""` {
			continue
		}
		if err := decodeJSON(text, value); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		if name == "for" && f.For <= 0 {
			return errors.New(`"for" must be more than 0; leave it out for a fault that lasts until it is undone`)
		}
	}
	if unknown := slices.Sorted(maps.Keys(object)); len(unknown) > 0 {
		return fmt.Errorf("unknown field %.60q%s", unknown[0], suggest.Hint(unknown[0], known))
	}
	return nil
}

func decodeJSON(text json.RawMessage, value reflect.Value) error {
	switch target := value.Addr().Interface().(type) {
	case *time.Duration:
		var err error
		if *target, err = time.ParseDuration(strings.Trim(string(text), `"`)); err != nil {
			return fmt.Errorf(`it takes a duration with its unit, such as "500ms" or "10s", not %.60s`, text)
		}
		return nil
	case *Where:
		decoder := json.NewDecoder(bytes.NewReader(text))
		if decoder.DisallowUnknownFields(); decoder.Decode(target) != nil {
			return errors.New(`it takes names under "topic", "group", "node" and "api", as in {"api": "Produce"}`)
		}
		return nil
	case *Share:
		return target.UnmarshalJSON(text)
	case *[][]string:
		var sides []json.RawMessage
		if json.Unmarshal(text, &sides) == nil {
			*target = make([][]string, len(sides))
			var err error
			for i, side := range sides {
				err = cmp.Or(err, decodeJSON(side, value.Index(i)))
			}
			return err
		}
	case *[]string:
		if text[0] == '"' {
			text = slices.Concat([]byte("["), text, []byte("]"))
		}
		if json.Unmarshal(text, target) != nil {
			return errors.New("it takes a name, or a list of names")
		}
		return nil
	}
	if err := json.Unmarshal(text, value.Addr().Interface()); err != nil {
		problem, _ := jsonerr.Explain(text, err)
		return errors.New(problem)
	}
	return nil
}
