package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Type is Kafka's type for a setting.
type Type string

// The types.
const (
	Boolean  Type = "boolean"
	String   Type = "string"
	Short    Type = "short"
	Int      Type = "int"
	Long     Type = "long"
	Double   Type = "double"
	List     Type = "list"
	Class    Type = "class"
	Password Type = "password"
)

// Definition is one setting.
type Definition struct {
	Name string
	Type Type
	// Default is empty unless HasDefault. A table writes a default of empty text as "".
	Default    string
	HasDefault bool
	// Valid is empty, or alternatives between bars: a value, a prefix that ends in *, or a range LOW..HIGH whose
	// HIGH may be left out. After a leading (?i), case is ignored. For a list it applies to each item.
	Valid  string
	Traits Trait
	// OverruledBy are the settings that take this one's place if they are given.
	OverruledBy []string
	// Synonyms are the broker settings that a topic's or a group's setting falls back on, in order of precedence.
	Synonyms []string
}

func (d Definition) check(value string) error {
	value = strings.TrimSpace(value)
	if wanted := d.Type.mismatch(value); wanted != "" {
		return fmt.Errorf("%s must be %s, not %.100q", d.Name, wanted, value)
	}
	items := []string{value}
	if d.Type == List {
		items = splitList(value)
	}
	for _, item := range items {
		if !d.allows(item) {
			return fmt.Errorf("%s must be %s, not %.100q", d.Name, d.describeValid(), item)
		}
	}
	return nil
}

// Canonical is a valid value as Kafka prints it once it has parsed it.
func (t Type) Canonical(value string) string {
	switch value = strings.TrimSpace(value); t {
	case Boolean:
		return strings.ToLower(value)
	case Short, Int, Long:
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			return strconv.FormatInt(n, 10)
		}
	case Double:
		if n, err := strconv.ParseFloat(value, 64); err == nil {
			return javaDouble(n)
		}
	case List:
		var items []string
		for _, item := range splitList(value) {
			if !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
		return strings.Join(items, ",")
	}
	return value
}

// javaDouble writes a number as Java does: always with a fraction, and with an exponent outside 0.001 to 10,000,000.
func javaDouble(n float64) string {
	digits, exponent := strconv.FormatFloat(n, 'f', -1, 64), ""
	if size := math.Abs(n); size != 0 && (size < 1e-3 || size >= 1e7) {
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(n, 'E', -1, 64), "E")
		power, _ := strconv.Atoi(exponent) // FormatFloat wrote it.
		exponent = "E" + strconv.Itoa(power)
	}
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

// mismatch describes the type if value is not of it.
func (t Type) mismatch(value string) string {
	switch t {
	case Boolean:
		if !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
			return "true or false"
		}
	case Short:
		return integerMismatch(value, 16)
	case Int:
		return integerMismatch(value, 32)
	case Long:
		return integerMismatch(value, 64)
	case Double:
		if f, err := strconv.ParseFloat(value, 64); err != nil || math.IsNaN(f) {
			return "a number"
		}
	}
	return ""
}

func integerMismatch(value string, bits int) string {
	if _, err := strconv.ParseInt(value, 10, bits); err != nil {
		return fmt.Sprintf("a whole number of at most %d bits, with no unit", bits)
	}
	return ""
}

func (d Definition) allows(value string) bool {
	if d.Valid == "" {
		return true
	}
	valid, anyCase := strings.CutPrefix(d.Valid, "(?i)")
	if anyCase {
		value = strings.ToLower(value)
	}
	return slices.ContainsFunc(strings.Split(valid, "|"), func(choice string) bool {
		if low, high, isRange := strings.Cut(choice, ".."); isRange {
			return number(value) >= number(low) && (high == "" || number(value) <= number(high))
		}
		if prefix, isPrefix := strings.CutSuffix(choice, "*"); isPrefix {
			return strings.HasPrefix(value, prefix)
		}
		return value == choice
	})
}

func (d Definition) describeValid() string {
	choices := strings.Split(strings.TrimPrefix(d.Valid, "(?i)"), "|")
	for i, choice := range choices {
		switch low, high, isRange := strings.Cut(choice, ".."); {
		case isRange && high == "":
			choices[i] = "at least " + low
		case isRange:
			choices[i] = "from " + low + " to " + high
		}
	}
	last := len(choices) - 1
	if last == 0 {
		return choices[0]
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// number reads text that is known to be a number, or empty.
func number(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

func splitList(text string) []string {
	if text == "" {
		return nil
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// Items is the items of a list that are not empty.
func Items(text string) []string {
	return slices.DeleteFunc(splitList(text), func(item string) bool { return item == "" })
}
