package connect

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Properties are settings by name. They remember which were read, so that the rest can be named, and gather the
// errors of all that were.
type Properties struct {
	values map[string]string
	read   map[string]bool
	errs   []error
}

// NewProperties merges layers, of which later ones win.
func NewProperties(layers ...map[string]string) *Properties {
	p := &Properties{values: map[string]string{}, read: map[string]bool{}}
	for _, layer := range layers {
		maps.Copy(p.values, layer)
	}
	return p
}

// Set replaces a property.
func (p *Properties) Set(name, value string) { p.values[name] = value }

// Has reports whether a property was given.
func (p *Properties) Has(name string) bool {
	_, ok := p.values[name]
	return ok
}

// Raw reads a property with its white space.
func (p *Properties) Raw(name, fallback string) string {
	p.read[name] = true
	if value, ok := p.values[name]; ok {
		return value
	}
	return fallback
}

// Text reads a property, trimmed.
func (p *Properties) Text(name, fallback string) string {
	return strings.TrimSpace(p.Raw(name, fallback))
}

// Int reads a whole number that is not negative and fits 32 bits.
func (p *Properties) Int(name string, fallback int) int {
	text := p.Text(name, strconv.Itoa(fallback))
	number, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		p.Refusef("%s must be a whole number from 0 to %d, not %.100q", name, math.MaxInt32, text)
		return fallback
	}
	return int(number)
}

// Millis reads a number of milliseconds.
func (p *Properties) Millis(name string, fallbackMs int) time.Duration {
	return time.Duration(p.Int(name, fallbackMs)) * time.Millisecond
}

// Bool reads true or false.
func (p *Properties) Bool(name string, fallback bool) bool {
	return Choose(p, name, strconv.FormatBool(fallback), map[string]bool{"true": true, "false": false})
}

// Choose reads a property that names one of choices, in any letter case.
func Choose[T any](p *Properties, name, fallback string, choices map[string]T) T {
	text := p.Text(name, fallback)
	for choice, value := range choices {
		if strings.EqualFold(choice, text) {
			return value
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(choices)), func(choice string) bool { return choice == "" })
	p.Refusef("%s=%.100s is not supported: use %s", name, text, strings.Join(names, " or "))
	return choices[fallback]
}

// Refusef records an error.
func (p *Properties) Refusef(format string, args ...any) {
	p.errs = append(p.errs, Invalidf(format, args...))
}

// Err is all that was wrong with the properties read so far.
func (p *Properties) Err() error { return errors.Join(p.errs...) }

// Unread lists the properties that were given and never read.
func (p *Properties) Unread() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.values)), func(name string) bool { return p.read[name] })
}
