package settings

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Forever is where Millis saturates. It is about 73 years, which leaves room to add it to a time, or to double it.
const Forever = time.Duration(math.MaxInt64 / 4)

// Values reads settings by type. One that was not given has its default, or the zero value if it has no default.
// A name that is not in the catalog is a bug in the caller, and panics.
type Values struct {
	catalog *Catalog
	given   map[string]string
}

// Values reads from given, each entry of which has passed Check.
func (c *Catalog) Values(given map[string]string) Values { return Values{c, given} }

// TopicValues is a topic's settings, where each that the topic leaves out falls back on the broker's.
func TopicValues(topicConfig, brokerConfig map[string]string) Values {
	merged := map[string]string{}
	for _, name := range Topic.names {
		for _, synonym := range Topic.definitions[name].Synonyms {
			if value, ok := brokerConfig[synonym]; ok {
				merged[name] = inTopicUnits(synonym, value)
				break
			}
		}
	}
	maps.Copy(merged, topicConfig)
	return Topic.Values(merged)
}

// inTopicUnits turns a broker's hours or minutes into milliseconds. A negative time means no limit.
func inTopicUnits(name, value string) string {
	var unit time.Duration
	switch {
	case strings.HasSuffix(name, ".hours"):
		unit = time.Hour
	case strings.HasSuffix(name, ".minutes"):
		unit = time.Minute
	default:
		return value
	}
	count := int64(number(strings.TrimSpace(value)))
	return strconv.FormatInt(max(-1, count*unit.Milliseconds()), 10)
}

func (v Values) definition(name string) Definition {
	d, ok := v.catalog.definitions[name]
	if !ok {
		panic(fmt.Sprintf("no %s setting is named %q", v.catalog.owner, name))
	}
	return d
}

// IsSet reports whether the setting was given.
func (v Values) IsSet(name string) bool {
	_, ok := v.given[v.definition(name).Name]
	return ok
}

// String is the value as text, without surrounding space.
func (v Values) String(name string) string {
	d := v.definition(name)
	if value, ok := v.given[name]; ok {
		return strings.TrimSpace(value)
	}
	return d.Default
}

// Int is the value of a short or an int.
func (v Values) Int(name string) int { return int(v.Int64(name)) }

// Int64 is the value of a long.
func (v Values) Int64(name string) int64 {
	n, _ := strconv.ParseInt(v.String(name), 10, 64)
	return n
}

// Positive is for an int that was never checked, as in a history. Anything but a positive number gives the default.
func (v Values) Positive(name string) int {
	if n, err := strconv.ParseInt(v.String(name), 10, 32); err == nil && n > 0 {
		return int(n)
	}
	return v.catalog.Values(nil).Int(name)
}

// Float is the value of a double.
func (v Values) Float(name string) float64 { return number(v.String(name)) }

// Bool is the value of a boolean.
func (v Values) Bool(name string) bool { return strings.EqualFold(v.String(name), "true") }

// List is the items of a list.
func (v Values) List(name string) []string { return splitList(v.String(name)) }

// Millis is a number of milliseconds as a duration, held between -Forever and Forever.
func (v Values) Millis(name string) time.Duration {
	switch ms := v.Int64(name); {
	case ms > Forever.Milliseconds():
		return Forever
	case ms < -Forever.Milliseconds():
		return -Forever
	default:
		return time.Duration(ms) * time.Millisecond
	}
}

// isoDuration is ISO 8601 as Java's Duration reads it: days, hours, minutes and seconds.
var isoDuration = regexp.MustCompile(`(?i)^P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d*)?)S)?)?$`)

// ResetAge reads a setting's value of the form by_duration:PT30S.
func ResetAge(name, value string) (time.Duration, error) {
	text := strings.TrimPrefix(value, "by_duration:")
	fields := isoDuration.FindStringSubmatch(text)
	if fields == nil || strings.Join(fields[1:], "") == "" {
		return 0, fmt.Errorf("%s: %.100q is not an ISO 8601 duration such as PT30S or P1DT12H", name, text)
	}
	var total float64
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		total += number(fields[i+1]) * float64(unit)
	}
	return time.Duration(min(total, float64(Forever))), nil
}

// InternalTopicDefaults holds the broker settings that keep internal topics to at most as many replicas as brokers.
func InternalTopicDefaults(brokers int) map[string]string {
	defaults := map[string]string{}
	for _, name := range []string{"offsets.topic.replication.factor", "transaction.state.log.replication.factor", "transaction.state.log.min.isr"} {
		if brokers < Broker.Values(nil).Int(name) {
			defaults[name] = strconv.Itoa(brokers)
		}
	}
	return defaults
}
