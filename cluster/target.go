package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
)

// The lab's own machines, which no fault can name or reach. Every other machine's name ends in a number.
const (
	// DirectorName is the machine in whose turns a cluster lives.
	DirectorName = "lab"
	// WatcherName is the machine that polls servers which cannot report their events.
	WatcherName = "watcher"
)

// Target is a world in which a cluster can run: the simulator, this process, child processes, or somebody's own
// brokers. The engine asks it for machines and addresses, and never asks which one it is.
type Target interface {
	Abilities() Abilities
	// Machine returns the same machine each time that it is given the same name.
	Machine(name string) host.Machine
	// Network is nil unless the target controls links. With external clients it must be an OpenNetwork.
	Network() host.Network
	// Clock is monotonic, and is called from the turns of every machine.
	Clock() time.Duration
	// Place says where a server lives, and gives the same answer each time.
	Place(Server) (Place, error)
	// Program runs a server from its server.properties, outside this process. If it is nil, the server is a node on
	// its machine.
	Program(server Server, properties map[string]string) Program
	// Realm is nil unless the target has made the secrets for a Spec's Security.
	Realm() *security.Realm
	// Client is how one of the lab's clients connects, as a user. It is nil for plain text.
	Client(user string) *security.Client
}

// InRealm gives a Target its Realm and its Client.
type InRealm struct{ Secrets *security.Realm }

func (r InRealm) Realm() *security.Realm              { return r.Secrets }
func (r InRealm) Client(user string) *security.Client { return r.Secrets.Client(user) }

// Feature is a set of things, besides faults, that a scenario can ask of a target.
type Feature uint

// The features.
const (
	BugSwitches Feature = 1 << iota
	Bandwidth
	// OwnNodes means that the lab lays the cluster out: its controllers, its links' latency, its disks and its size.
	OwnNodes
	Transactions
	Tracing
	// StartTimes means that the lab can make a server slow to start.
	StartTimes
	// Costs means that it can say how long a server takes over a request, and to recover its logs.
	Costs
	// Sidecars means that a user's program can run beside the cluster, with links of its own.
	Sidecars
	// Guests means that a user's Go program can run on its machines.
	Guests
	AllFeatures = 1<<iota - 1
)

// Abilities is what a target declares that it can do. All else is refused, by name, before anything starts.
type Abilities struct {
	Name string
	// Servers and Clients are what it controls of the brokers and controllers, and of the lab's own clients.
	Servers, Clients fault.Control
	// Commands lists further verbs, which its Programs carry out on a whole broker: see Commanded.
	Commands []string
	// Lacking, if set, may give its own reason why a verb cannot act on servers.
	Lacking  func(fault.Verb) string
	Features Feature
	// Simulated says that no two machines ever take turns at once, so that invariants can be checked across them.
	Simulated bool
	// Polled says that the servers do not report their events, so a watcher must ask.
	Polled bool
	// ExternalClients says that programs which are not nodes call the cluster. Faults on links know them as clients
	// and client(ID), and "everyone else" includes them.
	ExternalClients bool
}

var reasonsByControl = map[fault.Control]string{
	fault.Power:  "a process cannot be made to lose the page cache; kill is the nearest fault",
	fault.Disks:  "its nodes use this machine's own disk",
	fault.Clocks: "its nodes use this machine's own clock",
	fault.Links:  "it does not control the network",
}

// Check returns a *fault.Error with the reason why the target cannot inject a fault, or cannot wait for its event.
func (a Abilities) Check(p fault.Plan) error {
	if err := a.checkVerb(p); err != nil {
		return &fault.Error{Key: p.Verb.Name, Err: fmt.Errorf("target %s cannot inject %s: %w", a.Name, p.Verb.Name, err)}
	}
	if p.Verb.Object == fault.OnUsers && a.Features&OwnNodes == 0 {
		return &fault.Error{Key: p.Verb.Name, Err: fmt.Errorf("target %s cannot inject %s: the lab changes no ACL of a cluster that it did not build", a.Name, p.Verb.Name)}
	}
	if p.Fault.AwaitsWire() && a.Servers&fault.Links == 0 {
		return &fault.Error{Key: "on", Err: fmt.Errorf("target %s cannot wait for a %s: %s", a.Name, p.Fault.On, reasonsByControl[fault.Links])}
	}
	if on := p.Fault.On; on != "" && a.Polled && !isPolled(on) {
		return &fault.Error{Key: "on", Err: fmt.Errorf("target %s cannot wait for %s: polling a cluster does not show that event", a.Name, on)}
	}
	return nil
}

func (a Abilities) checkVerb(p fault.Plan) error {
	verb, onServers := p.Verb, len(p.Who) == 0
	for _, one := range p.Who {
		switch {
		case one.MeansClients() && a.Clients&verb.Control == 0:
			return fmt.Errorf("%s is the lab's own client, and %s", one, cmp.Or(reasonsByControl[verb.Control], "it cannot do that to one"))
		case one.MeansControllers() && one.Kind != fault.ActiveController && a.Features&OwnNodes == 0:
			return errors.New("the lab knows the brokers of this cluster, and not its controllers")
		}
		onServers = onServers || !one.MeansClients()
	}
	switch f := p.Fault; {
	case !onServers || a.Servers&verb.Control != 0:
		return nil
	case verb.Composite && slices.Contains(a.Commands, cmp.Or(f.With, fault.Stop)):
		return nil
	case slices.Contains(a.Commands, verb.Name) && (len(f.From) > 0 || f.OneWay || f.API != ""):
		return errors.New("from, one-way and api need the lab's proxy, and a command acts on a whole broker")
	case slices.Contains(a.Commands, verb.Name):
		return nil
	case a.Lacking != nil:
		return errors.New(a.Lacking(verb))
	}
	return errors.New(cmp.Or(reasonsByControl[verb.Control], "it does not declare that verb"))
}
