package settings

import "slices"

// Trait is a fact about a setting. A row lists its traits by name, between commas.
type Trait uint16

// The traits.
const (
	// Effective settings are read by brokerlab's broker or by the lab's client. A test holds the tables to the code.
	Effective Trait = 1 << iota
	// Bound settings do nothing but bound an effective one, so they are not reported as ignored.
	Bound
	// Dynamic settings can be changed on a running broker. Those of listeners and cordoned folders are left out.
	Dynamic
	// DynamicOnly settings cannot be given at the start.
	DynamicOnly
	// Access settings would keep someone out, and are not enforced. So a broker refuses one that differs from its default.
	Access
	// Identity settings tell one node from another, so a cluster chooses them for each.
	Identity
	// Internal settings are described only if they are set. The features are among them.
	Internal
	// Older settings are ones that Kafka has dropped and a node still takes. They are never described.
	Older
	// Security settings are those of TLS, SASL and the authorizer. A scenario's cluster chooses its own.
	Security
	// Listener settings can be given for one listener, as listener.name.LISTENER.SETTING, and for one of its SASL
	// mechanisms, as listener.name.LISTENER.MECHANISM.SETTING.
	Listener
)

func parseTraits(column string) (traits Trait) {
	names := []string{"effective", "bound", "dynamic", "dynamic-only", "access", "identity", "internal", "older", "security", "listener"}
	for _, name := range splitList(column) {
		at := slices.Index(names, name)
		if at < 0 {
			panic("no trait of a setting is named " + name)
		}
		traits |= 1 << at
	}
	return traits
}

// Is reports whether the setting has any of the traits.
func (d Definition) Is(traits Trait) bool { return d.Traits&traits != 0 }
