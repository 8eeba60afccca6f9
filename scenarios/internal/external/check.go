package external

import (
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/scenarios/internal/stage"
)

// ErrUnfit marks a scenario that the cluster, once it was asked, turned out not to fit.
var ErrUnfit = errors.New("the scenario does not fit this cluster")

// Options is the cluster, and the user's ways to act on it.
type Options struct {
	Bootstrap []string
	// Prefix begins the name of each topic and group. Every run adds a random part to it.
	Prefix   string
	Commands Commands
	// LogDir keeps what the commands print, in a file for each broker.
	LogDir string
	// Notes, unless it is nil, takes lines for the user.
	Notes io.Writer
}

var prefixPattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]{0,99})?$`)

// Check names what, in the options or in a valid scenario, no external cluster could honour. It asks no cluster.
func Check(s spec.Scenario, options Options) error {
	if len(options.Bootstrap) == 0 {
		return errors.New("target external needs --bootstrap-server HOST:PORT")
	}
	for _, addr := range options.Bootstrap {
		host, port, _ := net.SplitHostPort(addr) // A malformed address has no host.
		if number, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || number == 0 {
			return fmt.Errorf("--bootstrap-server: %.100q is not HOST:PORT", addr)
		}
	}
	if !prefixPattern.MatchString(options.Prefix) {
		return fmt.Errorf("--topic-prefix %.60q: use a letter or digit, then up to 99 of a-z, A-Z, 0-9, dot, _ and -", options.Prefix)
	}
	if err := options.Commands.check(); err != nil {
		return err
	}
	s = spec.WithDefaults(s)
	if len(s.Pipelines) > 0 {
		return errors.New("target external runs no pipelines; use the target sim, local or kafka")
	}
	if slices.ContainsFunc(s.Producers, func(p spec.Producer) bool { return p.Transaction != nil }) {
		return errors.New("target external runs no producers.transaction; use the target sim, local or kafka")
	}
	if err := checkWorld(s); err != nil {
		return err
	}
	for _, t := range s.Topics {
		if len(newPrefix(options.Prefix)+t.Name) > maxTopicName {
			return fmt.Errorf("topic %.60q... is longer than Kafka's %d characters once it has the run's prefix", t.Name, maxTopicName)
		}
	}
	return stage.Check(s, target, func(f spec.Fault) error { return checkFault(s, f, options.Commands) })
}

// checkWorld refuses the keys that describe a cluster for the lab to build.
func checkWorld(s spec.Scenario) error {
	for _, key := range []struct {
		name  string
		given bool
	}{
		{"cluster.controllers", s.Cluster.Controllers > 0}, {"network", s.Network != spec.Network{}}, {"disk", s.Disk != spec.Disk{}},
		{"heal: majority", s.Heal == spec.HealMajority},
	} {
		if key.given {
			return fmt.Errorf("target external cannot honour %s, since the lab does not build the cluster; leave it out", key.name)
		}
	}
	return nil
}

// actsOnClientsItself lists the verbs that the lab can inject into its own clients.
var actsOnClientsItself = []string{verbKill, verbStop, "power-loss", verbPause, verbStart, "clock-jump"}

func checkFault(s spec.Scenario, f spec.Fault, commands Commands) error {
	switch {
	case f.Verb == verbReassign || f.Verb == verbRebalance || f.Verb == verbElect:
		return nil
	case !slices.Contains(commandNames(), f.Verb):
		return fmt.Errorf("%s needs the lab's proxy, and a command acts on a whole broker", f.Verb)
	case len(f.From) > 0 || f.OneWay || f.API != "":
		return errors.New("from, one-way and api need the lab's proxy, and a command acts on a whole broker")
	}
	for _, who := range f.Who {
		who = strings.TrimSpace(who)
		number, named := strings.CutPrefix(who, "broker-")
		place, _ := strconv.Atoi(number)
		switch {
		case isClient(s, who):
			if !slices.Contains(actsOnClientsItself, f.Verb) {
				return fmt.Errorf("%s is the lab's own client, and %s acts only on brokers here", who, f.Verb)
			}
		case who == "controllers" || strings.HasPrefix(who, "controller-"):
			return errors.New("the lab knows the brokers of this cluster, and not its controllers")
		case named && place > s.Cluster.Brokers:
			return errors.New("the lab cannot add a broker to this cluster")
		case commands[f.Verb] == "":
			return fmt.Errorf("there is no command for %[1]s; give --command %[1]s='...'", f.Verb)
		}
	}
	return nil
}

// isClient reports whether a valid selector means clients.
func isClient(s spec.Scenario, who string) bool {
	for _, group := range spec.ClusterSpec(s).Clients {
		number, numbered := strings.CutPrefix(who, group.Name+"-")
		if _, err := strconv.Atoi(number); who == group.Name || numbered && err == nil {
			return true
		}
	}
	return who == "clients"
}
