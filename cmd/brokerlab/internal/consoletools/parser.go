package consoletools

import (
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// lineParser reads a line as Kafka's LineMessageReader does: headers, then a key, then the value.
type lineParser struct {
	hasKey, hasHeaders, lenient, hasNullMarker bool
	afterKey, afterHeaders, afterHeaderKey     string
	nullMarker                                 string
	betweenHeaders                             *regexp.Regexp
}

func newLineParser(p *connect.Properties) lineParser {
	between := p.Raw("headers.separator", ",")
	parser := lineParser{
		hasKey: p.Bool("parse.key", false), hasHeaders: p.Bool("parse.headers", false), lenient: p.Bool("ignore.error", false),
		afterKey: p.Raw("key.separator", "\t"), afterHeaders: p.Raw("headers.delimiter", "\t"), afterHeaderKey: p.Raw("headers.key.separator", ":"),
		hasNullMarker: p.Has("null.marker"), nullMarker: p.Raw("null.marker", ""),
	}
	var err error
	if parser.betweenHeaders, err = regexp.Compile(between); err != nil {
		p.Refusef("headers.separator: %w", err)
	}
	if parser.afterHeaders == between || parser.afterHeaders == parser.afterHeaderKey || between == parser.afterHeaderKey {
		p.Refusef("headers.delimiter, headers.separator and headers.key.separator must all differ")
	}
	for _, separator := range []string{parser.afterKey, parser.afterHeaders, parser.afterHeaderKey, between} {
		if parser.isNull(separator) {
			p.Refusef("null.marker may not equal a separator")
			break
		}
	}
	return parser
}

// parse makes a record of the line with that number, counted from 1.
func (p lineParser) parse(line string, number int) (record *kgo.Record, err error) {
	if number == 1 {
		line = strings.TrimPrefix(line, "\ufeff")
	}
	record, rest := &kgo.Record{}, line
	if p.hasHeaders {
		if headers, after, found := strings.Cut(rest, p.afterHeaders); found {
			if record.Headers, err = p.headers(headers, number); err != nil {
				return nil, err
			}
			rest = after
		} else if !p.lenient {
			return nil, connect.Invalidf("No headers delimiter found on line number %d: '%.200s'", number, line)
		}
	}
	if p.hasKey {
		if key, after, found := strings.Cut(rest, p.afterKey); found {
			record.Key, rest = p.field(key), after
		} else if !p.lenient {
			return nil, connect.Invalidf("No key separator found on line number %d: '%.200s'", number, line)
		}
	}
	record.Value = p.field(rest)
	return record, nil
}

func (p lineParser) headers(text string, number int) (headers []kgo.RecordHeader, err error) {
	if p.isNull(text) {
		return nil, nil
	}
	for _, pair := range p.betweenHeaders.Split(text, -1) {
		key, value, found := strings.Cut(pair, p.afterHeaderKey)
		switch {
		case !found && !p.lenient:
			return nil, connect.Invalidf("No header key separator found in pair '%.200s' on line number %d", pair, number)
		case !found:
			headers = append(headers, kgo.RecordHeader{Key: key})
		case p.isNull(key):
			return nil, connect.Invalidf("Header keys should not be equal to the null marker '%s' as they can't be null", p.nullMarker)
		default:
			headers = append(headers, kgo.RecordHeader{Key: key, Value: p.field(value)})
		}
	}
	return headers, nil
}

func (p lineParser) isNull(text string) bool { return p.hasNullMarker && text == p.nullMarker }

func (p lineParser) field(text string) []byte {
	if p.isNull(text) {
		return nil
	}
	return []byte(text)
}
