// Package external is the target whose brokers are the user's own. It finds out what the cluster is, runs the user's
// commands for faults, and afterwards undoes them and removes what the run created.
package external

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

const undoPrefix = "undo-"

// Commands holds the user's shell command for each VERB and undo-VERB.
type Commands map[string]string

// undoOf names the command that undoes a verb. It is empty for one that is never undone.
func undoOf(name string) string {
	switch verb := fault.VerbOf(name); {
	case verb.EndsProcess:
		return fault.Start
	case verb.Name == "" || verb.Permanent:
		return ""
	}
	return undoPrefix + name
}

// takesCommand reports whether a verb can act on a whole broker, which is all that a command can.
func takesCommand(verb fault.Verb) bool {
	return verb.Object == fault.OnNodes && !verb.Composite && !slices.Contains(verb.Needs, "api") && !slices.Contains(verb.Needs, "share")
}

// Abilities is what the lab can do to a cluster with these commands.
func (c Commands) Abilities() cluster.Abilities {
	return cluster.Abilities{
		Name: "external", Servers: fault.Admin, Clients: fault.Processes | fault.Power | fault.Clocks, Polled: true,
		Commands: slices.Sorted(maps.Keys(c)),
		Lacking: func(verb fault.Verb) string {
			if takesCommand(verb) {
				return fmt.Sprintf("there is no command for %[1]s; give --command %[1]s='...'", verb.Name)
			}
			return verb.Name + " needs the lab's proxy, and a command acts on a whole broker"
		},
	}
}

func commandNames() (names []string) {
	for _, verb := range fault.Verbs() {
		if !takesCommand(verb) {
			continue
		}
		if names = append(names, verb.Name); !verb.EndsProcess && !verb.Permanent {
			names = append(names, undoOf(verb.Name))
		}
	}
	return names
}

// check refuses a command that no fault would run, and one whose fault could not be undone.
func (c Commands) check() error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		undo := undoOf(name)
		switch verb := strings.TrimPrefix(name, undoPrefix); {
		case verb != name && fault.VerbOf(verb).EndsProcess:
			return fmt.Errorf("--command %s: %s is undone by the command for %s", name, verb, fault.Start)
		case !slices.Contains(commandNames(), name):
			hint := suggest.Hint(name, commandNames())
			if hint == "" {
				hint = "; the names are " + strings.Join(commandNames(), ", ")
			}
			return fmt.Errorf("--command: there is no command %.60q%s", name, hint)
		case strings.TrimSpace(c[name]) == "":
			return fmt.Errorf("--command %s is empty", name)
		case undo != "" && c[undo] == "":
			return fmt.Errorf("--command %s needs --command %s='...' too, so that the fault can be undone", name, undo)
		}
	}
	return nil
}
