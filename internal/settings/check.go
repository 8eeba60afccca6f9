package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// reference is a part of a value that was meant to be replaced, as in ${env:RACK}.
var reference = regexp.MustCompile(`\$\{[^}]*\}`)

// Check returns an *UnknownError if no such setting can be given at the start, or an error that says what is valid if
// value is not.
func (c *Catalog) Check(name, value string) error {
	d, ok := c.definitions[name]
	if !ok || d.Is(DynamicOnly) {
		return c.unknown(name)
	}
	if c == Broker && d.Is(Effective) && reference.MatchString(value) {
		return fmt.Errorf("%s holds %.100q, which nothing replaces: write the value itself, or give \"brokerlab serve\" "+
			"${PROVIDER:KEY} and config.providers", name, reference.FindString(value))
	}
	if strings.HasSuffix(name, ".throttled.replicas") {
		return checkReplicas(name, value)
	}
	return d.check(value)
}

// CheckEach is the first error of Check, in the order of the names.
func (c *Catalog) CheckEach(given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := c.Check(name, given[name]); err != nil {
			return err
		}
	}
	return nil
}

// CheckChange says why a running broker cannot take a setting, if it cannot.
func CheckChange(name, value string) error {
	if err := CheckAccess(map[string]string{name: value}); err != nil {
		return err
	}
	switch d, known := Broker.Lookup(name); {
	case known && !d.Is(Dynamic):
		return errors.New("Cannot update these configs dynamically: [" + name + "]")
	case d.Is(DynamicOnly):
		return d.check(value)
	case name == "log.cleaner.threads" && d.check(value) == nil && number(strings.TrimSpace(value)) == 0:
		return errors.New("Log cleaner threads should be at least 1") //nolint:staticcheck // Kafka's words
	}
	return Broker.Check(name, value)
}

// CheckAccess refuses the broker settings that would keep someone out of Kafka, and keep nobody out here.
func CheckAccess(given map[string]string) error {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if IsUnenforced(name, given[name]) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("brokerlab does not enforce %.500s, and would serve everyone: to accept that, leave it out",
		strings.Join(names, " or "))
}

// IsUnenforced reports whether CheckAccess refuses a setting, which may be one listener's.
func IsUnenforced(name, value string) bool {
	d, forListener := ofListener(name)
	if !forListener {
		d = Broker.definitions[name]
	}
	return d.Is(Access) && (forListener || !d.Is(Effective)) && cmp.Or(strings.TrimSpace(value), d.Default) != d.Default
}

// ofListener finds the setting in listener.name.LISTENER.SETTING.
func ofListener(name string) (Definition, bool) {
	rest, prefixed := strings.CutPrefix(name, "listener.name.")
	_, setting, _ := strings.Cut(rest, ".")
	d, known := Broker.Lookup(setting)
	return d, prefixed && known
}

func checkReplicas(name, value string) error {
	isID := func(text string) bool {
		_, err := strconv.ParseUint(text, 10, 31)
		return err == nil
	}
	if strings.TrimSpace(value) == "*" {
		return nil
	}
	for _, replica := range Items(value) {
		if partition, broker, _ := strings.Cut(replica, ":"); !isID(partition) || !isID(broker) {
			return fmt.Errorf("%s must be the literal '*' or a list of replicas in the following format: "+
				"[partitionId]:[brokerId],[partitionId]:[brokerId],... (%.100q is neither)", name, replica)
		}
	}
	return nil
}
