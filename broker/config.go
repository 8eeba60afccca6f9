package broker

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"

	"github.com/brokerlab/brokerlab/broker/internal/membership"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/properties"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// ErrCopied marks properties that look like another node's, with too few lines changed. Test with errors.Is.
var ErrCopied = properties.ErrCopied

// Config is a node's properties, checked.
type Config struct {
	node       properties.Node
	bugs       bugs.Set
	firstUsers []security.SaltedPassword
}

// ParseConfig checks the properties of a server.properties file, under Kafka's names. After ErrCopied the Config
// cannot be started, but its methods can say what to change.
func ParseConfig(given map[string]string) (Config, error) {
	node, err := properties.Parse(given)
	return Config{node: node}, err
}

// WithBugs returns the config of a node that lacks some safeguards. It is for the lab's own use.
func (c Config) WithBugs(switches bugs.Set) Config {
	c.bugs = switches
	return c
}

// WithFirstUsers returns the config of a controller that gives some users their SCRAM credentials, if it is the one to begin a
// new cluster. It does what --add-scram does in Kafka's format step.
func (c Config) WithFirstUsers(passwords []security.SaltedPassword) Config {
	c.firstUsers = passwords
	return c
}

// Restricts reports whether the node authenticates or authorizes its clients.
func (c Config) Restricts() bool { return c.node.Restricts() }

// IsPlain reports whether a node with no security could join this one.
func (c Config) IsPlain() bool { return c.node.ToBrokers == nil && c.node.ToControllers == nil }

// AsBroker is where other brokers reach this one, and how it presents itself to them.
func (c Config) AsBroker() (addr string, client *security.Client) {
	for _, listener := range c.node.Advertised {
		if listener.Listener == c.node.InterBrokerListener {
			addr = listener.Addr()
		}
	}
	return addr, c.node.ToBrokers
}

// ID is the node's node.id.
func (c Config) ID() int32 { return c.node.ID }

// Dir is the node's data folder.
func (c Config) Dir() string { return c.node.Dir }

// IsController reports whether the node votes.
func (c Config) IsController() bool { return c.node.IsController }

// Controllers are the addresses of the quorum.
func (c Config) Controllers() []string { return append([]string(nil), c.node.Controllers...) }

// Listeners are the addresses that the node binds.
func (c Config) Listeners() []string { return addrsOf(c.node.Listeners()) }

// Advertised are the addresses that clients are told. A node that is only a controller has none.
func (c Config) Advertised() []string { return addrsOf(c.node.Advertised) }

func addrsOf(listeners []metadata.Endpoint) (addrs []string) {
	for _, listener := range listeners {
		addrs = append(addrs, listener.Addr())
	}
	return addrs
}

// Ineffective lists the given settings that have no effect, by name.
func (c Config) Ineffective() []string {
	return settings.Broker.Notice(c.node.Settings).IgnoredSettings
}

// Availability tells what a node could use on its machine.
type Availability interface {
	AddrIsFree(addr string) bool
	FolderIsFree(dir string) bool
}

// RegisteredBrokers is the brokers that a cluster has registered. The zero value means that no cluster answered.
type RegisteredBrokers struct{ image *metadata.Image }

// Answered reports whether a cluster answered.
func (c RegisteredBrokers) Answered() bool { return c.image != nil }

// ListRegisteredBrokers asks the quorum that config names, without joining it, and ends its host once it has called done.
func ListRegisteredBrokers(h host.Host, config Config, done func(RegisteredBrokers)) {
	// The log's end is not announced, so a pause is taken for it.
	const patience, pause = time.Second, 100 * time.Millisecond
	var registered RegisteredBrokers
	finish := func() {
		done(registered)
		h.Exit(nil)
	}
	h.After(patience, finish)
	caughtUp := host.NewAlarm(h, finish)
	clientID := fmt.Sprintf("broker-%d-observer", config.node.ID)
	membership.Observe(wire.Secured(h, config.node.ToControllers, nil), config.node.Controllers, clientID, func(image *metadata.Image) (more bool) {
		registered.image = image
		caughtUp.Set(pause)
		return true
	})
}

// Clashes describes each way in which the node would be taken for a running broker.
func (c Config) Clashes(registered RegisteredBrokers) []error {
	return c.node.Clashes(registered.image)
}

// Remedy is the lines to change so that the node gets out of the others' way. Joins says whether they make it a
// further broker of the running cluster.
func (c Config) Remedy(registered RegisteredBrokers, available Availability) (lines []string, joins bool) {
	return c.node.Remedy(registered.image, available)
}
