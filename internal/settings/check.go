package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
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
	d, ok := c.Find(name)
	if !ok || d.Is(DynamicOnly) {
		return c.unknown(name)
	}
	// What looks like a reference in a password, or in a rule that maps principals, may be just what it is.
	if c == Broker && d.Is(Effective) && !d.Is(Listener) && reference.MatchString(value) {
		return fmt.Errorf("%s holds %.100q, which nothing replaces: write the value itself, or give \"brokerlab serve\" "+
			"${PROVIDER:KEY} and config.providers", name, reference.FindString(value))
	}
	if name == connectionOverrides {
		_, err := ConnectionOverrides(value)
		return err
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

// CheckChange says why a running broker cannot take a setting, if it cannot. As in Kafka it takes a name that it does
// not know, which may be a plug-in's.
func CheckChange(name, value string) error {
	if err := CheckAccess(map[string]string{name: value}); err != nil {
		return err
	}
	switch d, known := Broker.Lookup(name); {
	case known && !d.Is(Dynamic), strings.HasPrefix(name, listenerPrefix):
		return errors.New("Cannot update these configs dynamically: [" + name + "]")
	case !known:
		return nil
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
	if names[0] == connectionOverrides {
		return errors.New(connectionOverrides + " names a host, and brokerlab looks up no names: give its address")
	}
	return fmt.Errorf("brokerlab does not enforce %.500s, and would serve everyone: to accept that, leave it out",
		strings.Join(names, " or "))
}

// IsUnenforced reports whether CheckAccess refuses a setting, which may be one listener's.
func IsUnenforced(name, value string) bool {
	d, _ := Broker.Find(name)
	return name == connectionOverrides && namesHosts(value) || d.Is(Access) && cmp.Or(strings.TrimSpace(value), d.Default) != d.Default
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

const connectionOverrides = "max.connections.per.ip.overrides"

// ConnectionOverrides reads max.connections.per.ip.overrides into the limit for each host.
func ConnectionOverrides(value string) (map[string]int, error) {
	limits := map[string]int{}
	for _, entry := range Items(value) {
		at := strings.LastIndex(entry, ":")
		limit, err := strconv.ParseUint(strings.TrimSpace(entry[at+1:]), 10, 31)
		if at < 1 || err != nil {
			return nil, fmt.Errorf("%s takes ADDRESS:COUNT, not %.100q", connectionOverrides, entry)
		}
		host := strings.Trim(entry[:at], "[] ")
		if address, err := netip.ParseAddr(host); err == nil {
			host = address.Unmap().String()
		} else if strings.EqualFold(host, "localhost") {
			host = "127.0.0.1"
		}
		limits[host] = int(limit)
	}
	return limits, nil
}

// namesHosts reports whether limits are given for a host's name, which a node cannot look up.
func namesHosts(overrides string) bool {
	limits, _ := ConnectionOverrides(overrides)
	for host := range limits {
		if _, err := netip.ParseAddr(host); err != nil {
			return true
		}
	}
	return false
}
