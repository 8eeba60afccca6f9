package settings

import (
	"maps"
	"strings"
)

const listenerPrefix = "listener.name."

// ofListener finds the setting in a name that is given for one listener, or for one of its mechanisms.
func ofListener(name string) (Definition, bool) {
	rest, prefixed := strings.CutPrefix(name, listenerPrefix)
	for range 2 {
		_, rest, _ = strings.Cut(rest, ".")
		if d, known := Broker.Lookup(rest); prefixed && known {
			return d, true
		}
	}
	return Definition{}, false
}

// Find is Lookup for a name as users give it, which may be that of one listener's setting.
func (c *Catalog) Find(name string) (Definition, bool) {
	if d, ok := ofListener(name); ok && c == Broker && d.Is(Listener) {
		return d, true
	}
	return c.Lookup(name)
}

// OwnOf is the settings that were given for a listener alone. With "NAME.MECHANISM" it is those for one of its mechanisms.
func (v Values) OwnOf(listener string) Values {
	own, prefix := map[string]string{}, listenerPrefix+strings.ToLower(listener)+"."
	for name, value := range v.given {
		if setting, ok := strings.CutPrefix(name, prefix); ok {
			own[setting] = value
		}
	}
	return Values{v.catalog, own}
}

// Of is the settings in force on a listener: OwnOf, laid over all the others.
func (v Values) Of(listener string) Values {
	merged := map[string]string{}
	maps.Copy(merged, v.given)
	maps.Copy(merged, v.OwnOf(listener).given)
	return Values{v.catalog, merged}
}
