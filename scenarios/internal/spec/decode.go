package spec

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/scenarios/internal/document"
)

// decode fills v from n, by the yaml tags of its type. The YAML library's own decoder would do, but for its
// messages: these name the key, the line and the fix.
func decode(n *document.Node, key string, v reflect.Value) error {
	switch {
	case n.Kind == document.Null:
		if kind := v.Kind(); kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice && key != "description" {
			return n.Errorf("%s has no value", key)
		}
		return nil
	case v.Type() == reflect.TypeFor[Fault]():
		return decodeFault(n, v)
	case v.Type() == reflect.TypeFor[Zones]():
		return decodeZones(n, v.Addr().Interface().(*Zones))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(n, key, v.Elem())
	case v.Kind() == reflect.Struct:
		return decodeStruct(n, key, v)
	case v.Kind() == reflect.Slice:
		return decodeList(n, key, v)
	case v.Kind() == reflect.Map && v.Type() != reflect.TypeFor[Config]():
		return decodeMap(n, key, v)
	case v.Kind() == reflect.Map:
		return decodeConfig(n, v)
	case n.Kind != document.Scalar:
		return n.Errorf("%s takes a single value, not %s", key, n.Describe())
	}
	if err := decodeScalar(n.Text, v); err != nil {
		return n.Errorf("%s %w", key, err)
	}
	return nil
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return key
}

func fieldByKey(t reflect.Type, key string) (reflect.StructField, bool) {
	for field := range t.Fields() {
		if key != "-" && keyOf(field) == key {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

func unknownKey(t reflect.Type, key string) error {
	var keys []string
	what, owner := "key", "a "+strings.ToLower(t.Name())
	if t == reflect.TypeFor[Objectives]() {
		owner = "objectives"
	}
	if t == reflect.TypeFor[Fault]() {
		keys, what = fault.VerbNames(), "verb or key"
	}
	for field := range t.Fields() {
		if keyOf(field) != "-" {
			keys = append(keys, keyOf(field))
		}
	}
	hint := suggest.Hint(key, keys)
	if _, ok := fieldByKey(t, "config"); ok && (strings.Contains(key, ".") || key == "acks") {
		hint = `; Kafka's settings go under "config"`
	}
	return fmt.Errorf("unknown %s %.60q in %s%s", what, key, owner, hint)
}

func decodeStruct(n *document.Node, key string, v reflect.Value) error {
	if n.Kind != document.Map {
		return n.Errorf("%s takes keys and values, such as \"%s: ...\", not %s", key, keyOf(v.Type().Field(0)), n.Describe())
	}
	for _, entry := range n.Children {
		field, ok := fieldByKey(v.Type(), entry.Key)
		if !ok && entry.Kind == document.Null && numberSuffix.MatchString(entry.Key) {
			return entry.Errorf("%.60q stands alone; put a list in brackets, such as [broker-1, broker-2]", entry.Key)
		}
		if !ok {
			return entry.Errorf("%w", unknownKey(v.Type(), entry.Key))
		}
		value := v.FieldByIndex(field.Index)
		if err := decode(entry, entry.Key, value); err != nil {
			return err
		}
		if field.Tag.Get("spec") == "positive" && value.IsZero() {
			return entry.Errorf("%s cannot be 0", entry.Key)
		}
	}
	return nil
}

// decodeList also takes a lone name for a list of one.
func decodeList(n *document.Node, key string, v reflect.Value) error {
	items := n.Children
	switch element := v.Type().Elem().Kind(); {
	case n.Kind == document.Scalar && element == reflect.String:
		if strings.Contains(n.Text, ",") {
			return n.Errorf("%s needs brackets around a list: [%.100s]", key, n.Text)
		}
		items = []*document.Node{n}
	case n.Kind != document.List && element == reflect.Struct:
		return n.Errorf("%s takes a list, not %s; start each entry with \"- \"", key, n.Describe())
	case n.Kind != document.List:
		return n.Errorf("%s takes a list in brackets, not %s", key, n.Describe())
	}
	for _, item := range items {
		if item.Kind == document.Null {
			return item.Errorf("an entry of %s is empty", key)
		}
		element := reflect.New(v.Type().Elem()).Elem()
		if err := decode(item, "an entry of "+strings.TrimPrefix(key, "an entry of "), element); err != nil {
			return err
		}
		v.Set(reflect.Append(v, element))
	}
	return nil
}

func decodeMap(n *document.Node, key string, v reflect.Value) error {
	if n.Kind != document.Map {
		return n.Errorf("%s takes \"name: ...\" pairs, not %s", key, n.Describe())
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range n.Children {
		element := reflect.New(v.Type().Elem()).Elem()
		if err := decode(entry, entry.Key, element); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(entry.Key), element)
	}
	return nil
}

// decodeConfig keeps each value as it was typed. A list becomes Kafka's form of one, with commas.
func decodeConfig(n *document.Node, v reflect.Value) error {
	if n.Kind != document.Map {
		return n.Errorf("config takes \"name: value\" pairs, not %s", n.Describe())
	}
	config := Config{}
	for _, entry := range n.Children {
		items := []*document.Node{entry}
		if entry.Kind == document.List {
			items = entry.Children
		}
		texts := make([]string, len(items))
		for i, item := range items {
			if item.Kind != document.Scalar {
				return item.Errorf("the setting %.100q takes a value after \": \", not %s", entry.Key, item.Describe())
			}
			texts[i] = item.Text
		}
		config[entry.Key] = strings.Join(texts, ",")
	}
	if len(config) > 0 {
		v.Set(reflect.ValueOf(config))
	}
	return nil
}

// decodeScalar's error goes on from the name of the key.
func decodeScalar(text string, v reflect.Value) error {
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := parseDuration(text)
		v.SetInt(int64(d))
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return wanted(err, "a whole number", text)
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return wanted(err, "a whole number from 0", text)
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, 64)
		if math.IsNaN(f) {
			err = strconv.ErrSyntax
		}
		v.SetFloat(f)
		return wanted(err, "a number", text)
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return wanted(err, "true or false", text)
	default:
		v.SetString(text)
		return nil
	}
}

func wanted(err error, what, text string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("is out of range: %.60s", text)
	default:
		return fmt.Errorf("must be %s, not %.60q", what, text)
	}
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err == nil {
		return d, nil
	}
	if _, err := time.ParseDuration(text + "s"); err == nil && !strings.HasSuffix(text, "m") {
		return 0, fmt.Errorf("%.60s has no unit; did you mean %q or %q?", text, text+"s", text+"ms")
	}
	return 0, fmt.Errorf("must be a time such as 500ms, 30s or 2m, not %.60q", text)
}
