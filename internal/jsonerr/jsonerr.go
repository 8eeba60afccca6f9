// Package jsonerr words the JSON decoder's errors for the person who wrote the JSON, who knows nothing of Go's types.
package jsonerr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Explain says what is wrong with text, given the error of decoding it. It also returns how many bytes had been
// read by then, or 0 if the error has no place.
func Explain(text []byte, err error) (problem string, read int64) {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return "not valid JSON: " + slip(text, syntax), syntax.Offset
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return mismatch(wrong), wrong.Offset
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "not valid JSON: " + cutShort, int64(len(text))
	}
	return strings.TrimPrefix(err.Error(), "json: "), 0
}

const cutShort = "it ends too soon"

// slip names the usual mistakes of JSON that was written by hand.
func slip(text []byte, syntax *json.SyntaxError) string {
	if syntax.Error() == "unexpected end of JSON input" { // The decoder has no other sign for it.
		return cutShort
	}
	at := min(max(int(syntax.Offset)-1, 0), len(text))
	char, _ := utf8.DecodeRune(text[at:])
	switch char {
	case '“', '”', '‘', '’', '\'':
		return fmt.Sprintf(`write " in place of %c`, char)
	case '\u00a0':
		return "write a plain space in place of the no-break space"
	case '/', '#':
		return "comments are not allowed"
	case ']', '}':
		if bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(",")) {
			return fmt.Sprintf("remove the comma before %c", char)
		}
	}
	return fmt.Sprintf("%q does not belong at %.20q", char, text[at:])
}

func mismatch(wrong *json.UnmarshalTypeError) string {
	// The path also holds the names of embedded Go types.
	keys := slices.DeleteFunc(strings.Split(wrong.Field, "."), func(key string) bool { return key != strings.ToLower(key) })
	subject := "it"
	if path := strings.Join(keys, "."); path != "" {
		subject = strconv.Quote(path)
	}
	found, isNumber := strings.CutPrefix(wrong.Value, "number ")
	if !isNumber {
		found = map[string]string{"object": "an object", "array": "a list", "string": "a string", "number": "a number", "bool": "true or false"}[found]
	}
	return fmt.Sprintf("%s must be %s, not %.40s", subject, describe(wrong.Type, isNumber), found)
}

func describe(wanted reflect.Type, withRange bool) string {
	zero := reflect.Zero(wanted)
	switch kind := wanted.Kind(); {
	case kind == reflect.Struct, kind == reflect.Map:
		return "an object"
	case kind == reflect.Slice, kind == reflect.Array:
		return "a list"
	case kind == reflect.Bool:
		return "true or false"
	case zero.CanFloat():
		return "a number"
	case zero.CanInt() && withRange:
		return fmt.Sprintf("a whole number up to %d", uint64(1)<<(wanted.Bits()-1)-1)
	case zero.CanUint() && withRange:
		return fmt.Sprintf("a whole number from 0 to %d", uint64(math.MaxUint64)>>(64-wanted.Bits()))
	case zero.CanInt(), zero.CanUint():
		return "a whole number"
	}
	return "a string"
}
