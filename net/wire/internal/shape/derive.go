package shape

import (
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Of returns the layout of a request that kmsg knows. kmsg publishes no schema, but its structs have their fields
// in wire order, and its encoder shows which of them a version has. So no API needs a table that could go stale.
func Of(key, version int16) Request {
	sample := kmsg.RequestForKey(key)
	sample.SetVersion(version)
	return Request{body: prober{sample}.layout(reflect.ValueOf(sample).Elem()), flexible: sample.IsFlexible()}
}

// prober changes a sample request one field at a time, and watches its encoding.
type prober struct{ sample kmsg.Request }

var tagsType = reflect.TypeFor[kmsg.Tags]()

// layout describes v, which is a part of the sample that its encoding includes.
func (p prober) layout(v reflect.Value) part {
	switch t := v.Type(); {
	case t.Kind() == reflect.String, t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.String:
		return part{kind: text}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return part{kind: blob}
	case t.Kind() == reflect.Slice:
		return part{kind: array, inner: []part{p.layout(populate(v))}}
	case t.Kind() == reflect.Pointer:
		return part{kind: optional, inner: []part{p.layout(populate(v))}}
	case t.Kind() == reflect.Struct:
		return part{kind: structure, inner: p.fields(v)}
	default:
		return part{kind: fixed, bytes: int(t.Size())}
	}
}

func (p prober) fields(v reflect.Value) []part {
	var fields []part
	isRoot := v.Type() == reflect.TypeOf(p.sample).Elem()
	for i := range v.NumField() {
		switch field := v.Field(i); {
		case isRoot && v.Type().Field(i).Name == "Version", field.Type() == tagsType:
		case p.isInline(field):
			fields = append(fields, p.layout(field))
		}
	}
	if p.sample.IsFlexible() {
		fields = append(fields, part{kind: tags})
	}
	return fields
}

// isInline is false for a field that the version lacks, whose change does not show, and for a tagged one, whose
// change lengthens the encoding and raises a count of tags from 0 to 1.
func (p prober) isInline(field reflect.Value) bool {
	original := reflect.ValueOf(field.Interface())
	before := p.sample.AppendTo(nil)
	disturb(field)
	after := p.sample.AppendTo(nil)
	field.Set(original)
	for i := range min(len(before), len(after)) {
		if before[i] != after[i] {
			isTagged := p.sample.IsFlexible() && len(after) > len(before) && before[i] == 0 && after[i] == 1
			return !isTagged
		}
	}
	return false
}

// populate gives a slice or a pointer one element, with its defaults, and returns that.
func populate(v reflect.Value) reflect.Value {
	var element reflect.Value
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		element = v.Index(0)
	} else {
		v.Set(reflect.New(v.Type().Elem()))
		element = v.Elem()
	}
	if d, ok := reflect.TypeAssert[interface{ Default() }](element.Addr()); ok {
		d.Default()
	}
	return element
}

// disturb gives v, and all that it holds, another value.
func disturb(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == tagsType:
	case kind == reflect.Struct:
		for i := range v.NumField() {
			disturb(v.Field(i))
		}
	case kind == reflect.Slice, kind == reflect.Pointer:
		disturb(populate(v))
	case kind == reflect.Array:
		disturb(v.Index(0))
	case kind == reflect.String:
		v.SetString(v.String() + "x")
	case kind == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.CanInt():
		v.SetInt(v.Int() ^ 2)
	case v.CanUint():
		v.SetUint(v.Uint() ^ 2)
	default:
		v.SetFloat(v.Float() + 2)
	}
}
