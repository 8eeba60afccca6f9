package trace

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/net/batch"
)

// printer writes a message's fields on one line, without those that say nothing.
type printer struct {
	*strings.Builder
	topics map[[16]byte]string
}

func (p printer) message(m message) { p.value("", reflect.ValueOf(m)) }

func (p printer) value(name string, v reflect.Value) {
	v = reflect.Indirect(v)
	switch value := v.Interface().(type) {
	case []byte:
		p.bytes(name, value)
	case [16]byte:
		if topic, known := p.topics[value]; known {
			fmt.Fprintf(p, "%q", topic)
		} else {
			p.WriteString(base64.RawURLEncoding.EncodeToString(value[:]))
		}
	case string:
		fmt.Fprintf(p, "%q", value)
	default:
		switch {
		case v.Kind() == reflect.Struct:
			p.fields(v)
		case v.Kind() == reflect.Slice:
			p.list(v)
		case strings.HasSuffix(name, "ErrorCode") && v.Int() != 0:
			p.WriteString(kerr.TypedErrorForCode(int16(v.Int())).Message)
		default:
			fmt.Fprint(p, value)
		}
	}
}

func (p printer) fields(v reflect.Value) {
	p.WriteString("{")
	gap := ""
	for i := range v.NumField() {
		if name := v.Type().Field(i).Name; !isSilent(name, v.Field(i)) {
			p.WriteString(gap + name + "=")
			p.value(name, v.Field(i))
			gap = " "
		}
	}
	p.WriteString("}")
}

func (p printer) list(v reflect.Value) {
	p.WriteString("[")
	for i := range v.Len() {
		if i > 0 {
			p.WriteString(" ")
		}
		p.value("", v.Index(i))
	}
	p.WriteString("]")
}

// isSilent reports whether a field is absent, empty or a part left at its default. A zero is as telling as any other
// number, except as an error or a throttle.
func isSilent(name string, v reflect.Value) bool {
	switch {
	case name == "Version" || name == "UnknownTags":
		return true
	case v.Kind() == reflect.Slice:
		return v.Len() == 0
	case v.Kind() == reflect.Struct:
		fresh := reflect.New(v.Type())
		if part, ok := reflect.TypeAssert[interface{ Default() }](fresh); ok {
			part.Default()
		}
		return reflect.DeepEqual(v.Interface(), fresh.Elem().Interface())
	case v.CanInt() && !strings.HasSuffix(name, "ErrorCode") && name != "ThrottleMillis":
		return false
	}
	return v.IsZero()
}

// bytes sums up record batches, and gives the size of anything else.
func (p printer) bytes(name string, data []byte) {
	for len(data) > 0 && (name == "Records" || name == "RecordBatches") {
		b, rest, err := batch.Next(data)
		if err != nil {
			break
		}
		fmt.Fprintf(p, "<%d records at %d, epoch %d", b.Count(), b.BaseOffset(), b.LeaderEpoch())
		if b.ProducerID() >= 0 {
			fmt.Fprintf(p, ", producer %d/%d, sequence %d", b.ProducerID(), b.ProducerEpoch(), b.BaseSequence())
		}
		p.WriteString(">")
		data = rest
	}
	if len(data) > 0 {
		fmt.Fprintf(p, "<%d bytes>", len(data))
	}
}
