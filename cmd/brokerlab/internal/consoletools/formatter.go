package consoletools

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// formatter prints a record as Kafka's DefaultMessageFormatter does.
type formatter struct {
	timestamp, partition, offset, epoch, headers, key, value bool
	afterField, afterLine, betweenHeaders, null              string
	keys, values, headerValues                               deserializer
}

func newFormatter(p *connect.Properties) formatter {
	return formatter{
		timestamp: p.Bool("print.timestamp", false), partition: p.Bool("print.partition", false), offset: p.Bool("print.offset", false),
		epoch: p.Bool("print.epoch", false), headers: p.Bool("print.headers", false), key: p.Bool("print.key", false), value: p.Bool("print.value", true),
		afterField: p.Raw("key.separator", "\t"), afterLine: p.Raw("line.separator", "\n"),
		betweenHeaders: p.Raw("headers.separator", ","), null: p.Raw("null.literal", "null"),
		keys: chooseDeserializer(p, "key.deserializer"), values: chooseDeserializer(p, "value.deserializer"),
		headerValues: chooseDeserializer(p, "headers.deserializer"),
	}
}

func (f formatter) format(r *kgo.Record) (line string, err error) {
	text := func(d deserializer, data []byte) string {
		if data == nil {
			return f.null
		}
		if d.bytes != 0 && len(data) != d.bytes {
			err = errors.Join(err, fmt.Errorf("the deserializer takes %d bytes, not %d", d.bytes, len(data)))
			return ""
		}
		return d.text(data)
	}
	fields := f.placeFields(r)
	if f.headers {
		var pairs []string
		for _, header := range r.Headers {
			pairs = append(pairs, header.Key+":"+text(f.headerValues, header.Value))
		}
		if pairs == nil {
			pairs = []string{"NO_HEADERS"}
		}
		fields = append(fields, strings.Join(pairs, f.betweenHeaders))
	}
	if f.key {
		fields = append(fields, text(f.keys, r.Key))
	}
	if f.value {
		fields = append(fields, text(f.values, r.Value))
	}
	if fields == nil {
		return "", nil
	}
	return strings.Join(fields, f.afterField) + f.afterLine, err
}

// placeFields say when and where a record was written.
func (f formatter) placeFields(r *kgo.Record) (fields []string) {
	if f.timestamp {
		fields = append(fields, timestampField(r))
	}
	if f.partition {
		fields = append(fields, fmt.Sprint("Partition:", r.Partition))
	}
	if f.offset {
		fields = append(fields, fmt.Sprint("Offset:", r.Offset))
	}
	if f.epoch && r.LeaderEpoch < 0 {
		fields = append(fields, "Epoch:NOT_PRESENT")
	} else if f.epoch {
		fields = append(fields, fmt.Sprint("Epoch:", r.LeaderEpoch))
	}
	return fields
}

func timestampField(r *kgo.Record) string {
	switch r.Attrs.TimestampType() {
	case 0:
		return fmt.Sprint("CreateTime:", r.Timestamp.UnixMilli())
	case 1:
		return fmt.Sprint("LogAppendTime:", r.Timestamp.UnixMilli())
	default:
		return "NO_TIMESTAMP"
	}
}

// deserializer stands in for one of Kafka's classes.
type deserializer struct {
	// bytes is the size of its input, or 0 for any.
	bytes int
	text  func([]byte) string
}

var (
	verbatim      = deserializer{0, func(b []byte) string { return string(b) }}
	deserializers = map[string]deserializer{
		"StringDeserializer": verbatim, "ByteArrayDeserializer": verbatim, "UUIDDeserializer": verbatim,
		"ShortDeserializer":   {2, func(b []byte) string { return fmt.Sprint(int16(binary.BigEndian.Uint16(b))) }},
		"IntegerDeserializer": {4, func(b []byte) string { return fmt.Sprint(int32(binary.BigEndian.Uint32(b))) }},
		"LongDeserializer":    {8, func(b []byte) string { return fmt.Sprint(int64(binary.BigEndian.Uint64(b))) }},
		"FloatDeserializer":   {4, func(b []byte) string { return javaFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(b))), 32) }},
		"DoubleDeserializer":  {8, func(b []byte) string { return javaFloat(math.Float64frombits(binary.BigEndian.Uint64(b)), 64) }},
	}
)

func chooseDeserializer(p *connect.Properties, name string) deserializer {
	class := p.Text(name, "ByteArrayDeserializer")
	chosen, ok := deserializers[simpleName(class)]
	if !ok {
		p.Refusef("%s=%.100s is not supported: use %s", name, class, strings.Join(slices.Sorted(maps.Keys(deserializers)), ", "))
	}
	return chosen
}

// javaFloat writes a number as Java does: 1.0, 0.25, 1.0E7.
func javaFloat(x float64, bits int) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(x))
	}
	notation := byte('f')
	if size := math.Abs(x); size != 0 && (size < 1e-3 || size >= 1e7) {
		notation = 'E'
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, notation, -1, bits), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if power, err := strconv.Atoi(exponent); err == nil {
		return fmt.Sprint(digits, "E", power)
	}
	return digits
}
