// Package propfile reads Java properties files, and KEY=VALUE pairs from the command line.
package propfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/magiconair/properties"
)

// MaxBytes is the size of the largest file that Read accepts.
const MaxBytes = 1 << 20

// Read reads a properties file. As in Kafka, ${...} is plain text and values are trimmed.
func Read(path string) (map[string]string, error) {
	values, err := ReadUntrimmed(path)
	for key, value := range values {
		values[key] = strings.TrimSpace(value)
	}
	return values, err
}

// ReadUntrimmed is Read for files in which a value may be white space, as a separator is.
func ReadUntrimmed(path string) (map[string]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	values, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

func parse(text []byte) (map[string]string, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("a properties file may have at most %d bytes", MaxBytes)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("this is not text; save it as UTF-8")
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadBytes(text)
	if err != nil {
		return nil, err
	}
	return loaded.Map(), nil
}

// Pairs parses the KEY=VALUE arguments of a flag. Values are kept as typed.
func Pairs(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("%s takes KEY=VALUE, not %.100q", flag, pair)
		}
		values[key] = value
	}
	return values, nil
}

var propertyName = regexp.MustCompile(`^([A-Za-z][\w-]*(\.[\w-]+)+|[a-z_-]+)$`)

// Showable is a name that is no setting's, fit for a message. A key or a password that was split over two lines reads as a name.
func Showable(name string) string {
	if propertyName.MatchString(name) {
		return name
	}
	return "(a line that may hold a secret)"
}
