package stage

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// Check names all that a target with outside servers cannot do in a scenario: what none of them can, and each fault
// for which cannot gives a reason.
func Check(s spec.Scenario, target string, cannot func(spec.Fault) error) error {
	var problems []error
	refuse := func(what string, why error) {
		problems = append(problems, fmt.Errorf("target %s cannot %s: %w", target, what, why))
	}
	if len(s.Cluster.Bugs) > 0 {
		refuse("switch on cluster.bugs ("+strings.Join(s.Cluster.Bugs, ", ")+")", errors.New("only the simulator's brokers have them"))
	}
	if s.Network.Bandwidth != 0 {
		refuse("limit network.bandwidth", errors.New("only the simulator's links have one"))
	}
	for i, f := range s.Faults {
		if err := cannot(f); err != nil {
			refuse(fmt.Sprintf("inject %s (faults.%d)", f.Verb, i), err)
		}
		if f.On != "" && !director.Polls(f.On) {
			refuse(fmt.Sprintf("wait for %s (faults.%d.on)", f.On, i), errors.New("polling a cluster does not show that event"))
		}
	}
	return errors.Join(problems...)
}

// BeyondProcesses gives the reason why a fault cannot be injected into a process, if there is one.
func BeyondProcesses(f spec.Fault) error {
	switch f.Verb {
	case "power-loss":
		return errors.New("a process cannot be made to lose the page cache; kill is the nearest fault")
	case "disk-full", "disk-slow":
		return errors.New("its nodes use this machine's own disk")
	case "clock-jump":
		return errors.New("its nodes use this machine's own clock")
	}
	return nil
}
